import type { Outcome } from "./outcome.js";
import type { Store } from "./store.js";

/** A `Date`, or Unix seconds. */
export type Time = Date | number;

/** Which kind of webhook is expected. */
export type Scheme = "plugin" | "automation";

/** Another company whose webhooks a receiver takes. */
export type ProviderScheme = "twilio" | "telnyx" | "bandwidth" | "meta" | "stripe";

/** Text, which is trimmed; bytes, which are the key as they are; or either with an expiry. */
export type Secret =
  string | Uint8Array | { secret: string | Uint8Array; expiresAt?: Time | undefined };

/** One secret, or a list with the newest first. `undefined`, as from `process.env`, is an error. */
export type Secrets = Secret | undefined | readonly (Secret | undefined)[];

/** Where a receiver reports what went wrong. */
export interface Logger {
  warn(message: string): void;
  error(messageOrError: unknown): void;
}

/** What a server knows about a request, beyond its headers and body. */
export interface Source {
  /** The HTTP method. Leave it out if a router has checked it. */
  method?: string | undefined;
  /** The address at the other end of the socket, for `allowedSourceIps`. */
  peer?: string | undefined;
  /** For providers: the URL, whole or from its path on, exactly as it was sent. */
  url?: string | URL | undefined;
}

/** Durations are in seconds. */
export interface VerifierOptions {
  secrets: Secrets;
  /** Default: "plugin". */
  scheme?: Scheme | undefined;
  /** How far a timestamp may be from the clock, either way. Default: 300. */
  tolerance?: number | undefined;
  /** The largest body that is accepted. Default: 5 MiB. */
  maxBodyBytes?: number | undefined;
  /** Until then a wrong signature gets 503, which RolChat retries, rather than 401. */
  rotatingUntil?: Time | undefined;
  /** Where a body with no event id of its own holds a unique one, such as "run.id". */
  idPath?: string | undefined;
}

/** Durations are in seconds. */
export interface ReceiverOptions extends Omit<VerifierOptions, "scheme"> {
  /** Default: "plugin". On the edge, a provider needs the receiver of `rolchat-webhooks/providers`. */
  scheme?: Scheme | ProviderScheme | undefined;
  /** For Twilio: the URL that it was given, or its start, where a proxy changes that. */
  publicUrl?: string | undefined;
  /** For Meta: the token that its handshake must bring. */
  verifyToken?: string | undefined;
  /** Receivers with the same name and store handle each event once between them. */
  name: string;
  /** "memory:", "sqlite:PATH", "redis://…", "rediss://…", "postgres://…", or a store of your own. */
  store: string | Store | undefined;
  /** The addresses and CIDR ranges that may send. Default: any. */
  allowedSourceIps?: string | readonly string[] | undefined;
  /** The proxies whose X-Forwarded-For is believed: addresses, CIDR ranges, or "peer". */
  trustedProxies?: string | readonly string[] | undefined;
  /** Whether to require RolChat's user agent. It keeps out noise, not attackers. */
  checkUserAgent?: boolean | undefined;
  /** With "inbox", an event is stored and answered, and `work()` handles it. Default: "inline". */
  mode?: "inline" | "inbox" | undefined;
  /** How long a claim lasts. It is renewed every third of this. Default: 60. */
  lease?: number | undefined;
  /** How long renewal goes on before a handler is taken to have hung. Default: 900. */
  leaseCap?: number | undefined;
  /** How long a store may take over one call. Default: 3. */
  storeTimeout?: number | undefined;
  /** How often the inbox tries an event before it becomes a dead letter. Default: 12. */
  maxAttempts?: number | undefined;
  /** The inbox's first pause after a failure. It doubles, up to an hour. Default: 5. */
  retryDelay?: number | undefined;
  /** Gets every outcome, a worker's too. It is not awaited, and its own failure is only logged. */
  onOutcome?: ((outcome: Outcome) => unknown) | undefined;
  /** Stands in for the clock, in tests. The memory store follows it too. */
  clock?: (() => Time) | undefined;
  /** Default: `console`. With `null`, nothing is logged. */
  logger?: Logger | null | undefined;
}
