import { core, type Envelope } from "./core.js";

/** A genuine event. */
export interface Event<Data = unknown, Type extends string = string> {
  /** The id that it is deduplicated by: the signed one if there is one, else the header's. */
  readonly id: string;
  /** The body's `type`, or "" if it has none. */
  readonly type: Type;
  /** The body's `occurred_at`, as it was sent. */
  readonly occurredAt: string | null;
  /** When the request was signed, in Unix seconds. */
  readonly timestamp: number;
  /** The inbox's attempt, or else automation's, from 1. Plugin requests do not say. */
  readonly attempt: number | null;
  /**
   * The body's `data`, parsed on first use; for automation, the whole body. It is `null` if there
   * is no such JSON, and throws if it is nested more than 100 deep. An integer that a number
   * would round is a `bigint`.
   */
  readonly data: Data;
  /** The body, exactly as it was signed. */
  readonly raw: Uint8Array;
}

/** @internal */
export class LazyEvent implements Event {
  readonly id: string;
  readonly type: string;
  readonly occurredAt: string | null;
  readonly timestamp: number;
  readonly attempt: number | null;
  declare readonly data: unknown;
  readonly #raw: Uint8Array;
  /** Until `data` has been parsed. */
  #envelope: Envelope | undefined;
  #data: unknown = null;

  // An own property, so that a copy of the event, as for a queue, has its data.
  static readonly #dataProperty = {
    enumerable: true,
    get(this: LazyEvent): unknown {
      const at = this.#envelope;
      if (at?.[6]) this.#data = parse(core().dataText(this.#raw, at[5], at[6]));
      this.#envelope = undefined;
      return this.#data;
    },
  };

  constructor(envelope: Envelope, raw: Uint8Array) {
    this.id = envelope[0];
    this.type = envelope[1];
    this.occurredAt = envelope[2];
    this.timestamp = envelope[3];
    this.attempt = envelope[4];
    this.#raw = raw;
    this.#envelope = envelope;
    Object.defineProperty(this, "data", LazyEvent.#dataProperty);
  }

  get raw(): Uint8Array {
    return this.#raw;
  }
}

function parse(text: string): unknown {
  if (text[0] !== "#") return JSON.parse(text);
  const mark = text.slice(0, text.indexOf("\n"));
  return JSON.parse(text.slice(mark.length), (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}
