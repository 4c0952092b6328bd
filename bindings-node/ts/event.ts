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
  #span: [number, number] | null;
  #data: unknown = null;

  // An own property, so that a copy of the event, as for a queue, has its data.
  static readonly #dataProperty = {
    enumerable: true,
    get(this: LazyEvent): unknown {
      if (this.#span) this.#data = parse(this.#raw.subarray(this.#span[0], this.#span[1]));
      this.#span = null;
      return this.#data;
    },
  };

  constructor(envelope: Envelope, raw: Uint8Array) {
    this.id = envelope.id;
    this.type = envelope.type;
    this.occurredAt = envelope.occurredAt;
    this.timestamp = envelope.timestamp;
    this.attempt = envelope.attempt;
    this.#raw = raw;
    this.#span = envelope.dataSpan;
    Object.defineProperty(this, "data", LazyEvent.#dataProperty);
  }

  get raw(): Uint8Array {
    return this.#raw;
  }
}

const decoder = /* @__PURE__ */ new TextDecoder();

function parse(json: Uint8Array): unknown {
  const edges = Array.from(core().bigIntegers(json));
  if (edges.length === 0) return JSON.parse(decoder.decode(json));
  // Each goes through the parser as a string, under a mark that no sender can guess.
  const mark = crypto.getRandomValues(new Uint32Array(3)).join("_");
  const pieces = [0, ...edges].map((start, index) => {
    const piece = decoder.decode(json.subarray(start, edges[index]));
    return index % 2 === 0 ? piece : `"${mark}${piece}"`;
  });
  return JSON.parse(pieces.join(""), (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}
