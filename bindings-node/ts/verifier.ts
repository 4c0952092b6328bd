import { type Body, bytesOf } from "./body.js";
import { type CoreVerifier, core } from "./core.js";
import { type Event, LazyEvent } from "./event.js";
import { gather, type HeaderSource, pack, type Slots } from "./headers.js";
import { configJson, type Secrets, seconds, type Time, type VerifierOptions } from "./options.js";
import { type Explanation, VerificationError } from "./outcome.js";

/** Proof that a request was fresh and genuine. It shares the body's bytes, so leave those alone. */
export interface Delivery {
  readonly raw: Uint8Array;
  /** When the request was signed, in Unix seconds. */
  readonly timestamp: number;
  /** Reads the envelope, or throws a `VerificationError` if there is none. */
  event<Data = unknown>(): Event<Data>;
}

/** Checks freshness and the signature. It does not stop replays; a `Receiver` does. */
export class Verifier {
  readonly #core: CoreVerifier;
  readonly #verify: CoreVerifier["verify"];
  readonly #slots: [number, number, number];
  readonly #limit: number;

  constructor(options: VerifierOptions) {
    this.#core = new (core().Verifier)(configJson(options));
    this.#verify = this.#core.verify.bind(this.#core);
    this.#slots = [...this.#core.slots()] as [number, number, number];
    this.#limit = this.#core.maxBodyBytes();
  }

  /** Checks a request, with no I/O and no parsing, or throws a `VerificationError`. */
  verify(body: Body, headers: HeaderSource, options?: { now?: Time | undefined }): Delivery {
    const raw = bytesOf(body, this.#limit);
    const all = gather(headers);
    const now = seconds(options?.now);
    const first = all[this.#slots[0]] ?? "";
    const second = all[this.#slots[1]] ?? "";
    // The addon takes four arguments much faster than five.
    const result = raw?.length
      ? this.#verify(raw, now, first, second)
      : this.#verify(raw, now, first, second, all[this.#slots[2]] ?? "");
    if (typeof result !== "number") throw new VerificationError(result.outcome);
    return new Verified(this.#core, raw as Uint8Array, all, result);
  }

  /** Says why a request fails. It is slow, and meant for debugging. */
  explain(body: Body, headers: HeaderSource, options?: { now?: Time | undefined }): Explanation {
    return this.#core.explain(
      bytesOf(body, this.#limit),
      pack(gather(headers)),
      seconds(options?.now),
    );
  }

  /** Replaces the secrets and `rotatingUntil` together, while requests go on. */
  setSecrets(secrets: Secrets, options?: { rotatingUntil?: Time | undefined }): void {
    this.#core.setSecrets(configJson({ ...options, secrets }));
  }
}

class Verified implements Delivery {
  readonly #core: CoreVerifier;
  readonly #raw: Uint8Array;
  readonly #headers: Slots;
  readonly timestamp: number;

  constructor(verifier: CoreVerifier, raw: Uint8Array, headers: Slots, timestamp: number) {
    this.#core = verifier;
    this.#raw = raw;
    this.#headers = headers;
    this.timestamp = timestamp;
  }

  get raw(): Uint8Array {
    return this.#raw;
  }

  event<Data>(): Event<Data> {
    const envelope = this.#core.envelope(this.#raw, pack(this.#headers));
    if ("outcome" in envelope) throw new VerificationError(envelope.outcome);
    return new LazyEvent(envelope, this.#raw) as Event<Data>;
  }
}
