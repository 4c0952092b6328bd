import { type Body, bytesOf, readBody } from "./body.js";
import { type CoreReceiver, core } from "./core.js";
import { type Event, LazyEvent } from "./event.js";
import { Handlers } from "./handlers.js";
import { gather, type HeaderSource, pack } from "./headers.js";
import { ask, type DeadLetter, drain, type Health, type WorkOptions, work } from "./inbox.js";
import {
  configJson,
  optionsObject,
  type ReceiverOptions,
  type Secrets,
  seconds,
  type Time,
} from "./options.js";
import type { Outcome } from "./outcome.js";
import { storeArguments } from "./own-store.js";

/** Verifies, deduplicates and handles deliveries. */
export class Receiver {
  readonly #core: CoreReceiver;
  readonly #handlers: Handlers;
  /** The largest body that is accepted. */
  readonly maxBodyBytes: number;

  constructor(options: ReceiverOptions) {
    const { name, store, logger = console, onOutcome, ...rest } = optionsObject(options);
    const [address, own] = storeArguments(store);
    this.#core = new (core().Receiver)(configJson(rest, [name ?? "", address]), own);
    this.#handlers = new Handlers(this.#core, logger, onOutcome);
    this.maxBodyBytes = this.#core.maxBodyBytes();
  }

  /**
   * Adds the handler for a type of event, or with "*" for all the rest. If it throws or rejects,
   * the event is tried again later.
   */
  on(type: string, handler: (event: Event) => unknown): this {
    this.#handlers.add(type, handler);
    return this;
  }

  /** Takes a request's raw body and headers, and says how to answer. A bad request never rejects. */
  async handle(
    body: Body | undefined,
    headers: HeaderSource,
    options?: { now?: Time | undefined },
  ): Promise<Outcome> {
    const raw = bytesOf(body, this.maxBodyBytes);
    const step = this.#core.receive(raw, pack(gather(headers)), seconds(options?.now));
    return await this.#handlers.run(step, raw);
  }

  /** Answers a `Request`. It is bound, so it can be exported as it is. */
  readonly fetch = async (
    request: Request,
    _env?: unknown,
    context?: unknown,
  ): Promise<Response> => {
    const stream = request.body ?? [];
    const body = request.bodyUsed
      ? undefined
      : await readBody(stream as AsyncIterable<Uint8Array>, this.maxBodyBytes);
    const handling = this.handle(body, request.headers);
    // A Worker is otherwise stopped when its client hangs up.
    (context as { waitUntil?(work: unknown): void } | undefined)?.waitUntil?.(handling);
    const { status, code } = await handling;
    return new Response(code, { status });
  };

  /** Replaces the secrets and `rotatingUntil` together, while requests go on. */
  setSecrets(secrets: Secrets, options?: { rotatingUntil?: Time | undefined }): void {
    this.#core.setSecrets(configJson({ ...options, secrets }));
  }

  /**
   * Runs handlers on the inbox's events. On SIGTERM or SIGINT, or when `signal` aborts, it
   * finishes those that are running and resolves.
   */
  work(options: WorkOptions = {}): Promise<void> {
    return work(this.#core, this.#handlers, options);
  }

  /** Runs what is due in the inbox, one event at a time, and gives how many handlers ran. */
  drain(): Promise<number> {
    return drain(this.#core, this.#handlers);
  }

  /** Reports on the store and the inbox. It does not reject. */
  health(): Promise<Health> {
    return ask(this.#core, "health", null);
  }

  /** Lists up to `limit` dead letters (100 by default), from after the one with this id. */
  async deadLetters(
    page: { limit?: number | undefined; after?: string | undefined } = {},
  ): Promise<DeadLetter[]> {
    const letters = await ask(this.#core, "deadLetters", [page.limit ?? null, page.after ?? null]);
    return letters.map(([envelope, raw, error, failedAt]) => ({
      event: new LazyEvent(envelope, raw),
      error,
      failedAt,
    }));
  }

  /** Gives a dead letter, or all of them, a fresh set of attempts. Gives how many. */
  redrive(eventId?: string): Promise<number> {
    return ask(this.#core, "redrive", eventId ?? null);
  }

  /** Deletes a dead letter for good. Gives whether there was one. */
  async discard(eventId: string): Promise<boolean> {
    return (await ask(this.#core, "discard", eventId)) > 0;
  }
}
