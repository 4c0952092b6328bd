import { optionsObject } from "./config.js";
import { core } from "./core.js";
import type { Scheme } from "./options.js";
import { open } from "./reply.js";

/** An HTTP status, or what went wrong before there was one. */
export type AttemptResult =
  number | "timeout" | "network_error" | "blocked_address" | "body_too_large";

/** What a sender does after an attempt. `delay` is in seconds. */
export type Decision =
  | { action: "delivered"; delay: null; reason: null }
  | { action: "retry"; delay: number; reason: null }
  | { action: "dead_letter"; delay: null; reason: string };

/** Decides what follows each attempt to deliver, by RolChat's own rules. */
export class RetryPolicy {
  readonly #scheme: Scheme;
  /** The seconds to wait for an answer. */
  readonly timeout: number;
  readonly maxAttempts: number;
  /** The largest body that RolChat sends by default. */
  readonly maxBodyBytes: number;
  /** The largest body that RolChat takes in. */
  readonly maxInboundBytes: number;

  constructor(options: { scheme?: Scheme | undefined } = {}) {
    this.#scheme = optionsObject(options).scheme ?? "plugin";
    [this.timeout, this.maxAttempts, this.maxBodyBytes, this.maxInboundBytes] = open(
      core().retryPolicy(this.#scheme, undefined, ""),
    );
  }

  /** Takes an attempt's number, from 1, and what came of it. */
  decide(attempt: number, result: AttemptResult): Decision {
    // What is no whole number becomes 0, which the core refuses.
    const number = attempt >>> 0 === attempt ? attempt : 0;
    const [action, delay, reason] = open(core().retryPolicy(this.#scheme, number, String(result)));
    return { action, delay, reason } as Decision;
  }
}
