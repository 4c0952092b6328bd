// The calls that the addon and the WebAssembly module both offer. Rust's side is ../bridge.

import { load } from "#load";
import type { Health } from "./inbox.js";
import type { Explanation, Outcome } from "./outcome.js";

export interface Envelope {
  id: string;
  type: string;
  occurredAt: string | null;
  timestamp: number;
  attempt: number | null;
  dataSpan: [number, number] | null;
}

/** There is no handler to run. */
export interface Answer {
  outcome: Outcome;
  log: ["warning" | "error", string] | null;
}

/** Run this handler, then call `finish` with the claim. `raw` is set for an event from the inbox. */
export interface Claim {
  claim: number;
  handler: number;
  envelope: Envelope;
  raw: Uint8Array | null;
}

export type Step = Answer | Claim;

/** A provider's request. Ask for its steps until the last outcome comes. */
export interface Batch {
  batch: number;
}

/** Each request about the inbox or a batch: its argument and its reply. */
export interface Requests {
  start: [
    concurrency: number | null,
    reply: { worker: number; concurrency: number; patience: number },
  ];
  next: [worker: number, reply: Step | null];
  due: [worker: number, reply: Step | null];
  stop: [worker: number, reply: null];
  forget: [worker: number, reply: null];
  batch: [batch: number, reply: Step | { last: Outcome }];
  health: [nothing: null, reply: Health];
  deadLetters: [
    page: [number | null, string | null],
    reply: [Envelope, Uint8Array, string, number][],
  ];
  redrive: [id: string | null, reply: number];
  discard: [id: string, reply: number];
}

/** WebAssembly gives a promise. The addon gives the reply as JSON, or a ticket for it. */
export type Pending<Reply> = Promise<Reply> | string | number;

export type StoreFunction = (request: string) => Promise<string>;

interface Keyed {
  setSecrets(config: string): void;
  maxBodyBytes(): number;
  explain(body: Uint8Array | undefined, headers: string, now: number): Explanation;
}

export interface CoreVerifier extends Keyed {
  /** The slots of the three headers that `verify` takes. The third is read only if the body is empty. */
  slots(): Iterable<number>;
  /** Gives the timestamp, if the request is fresh and genuine. */
  verify(
    body: Uint8Array | undefined,
    now: number,
    ...headers: [string, string, string?]
  ): number | Answer;
  envelope(body: Uint8Array, headers: string): Envelope | Answer;
}

export interface CoreReceiver extends Keyed {
  on(type: string): number;
  receive(body: Uint8Array | undefined, headers: string, now: number): Pending<Step | Batch>;
  finish(claim: number, error?: string): Pending<Answer>;
  /** The addon only: JSON of `[ticket, reply]` for each reply that has come. */
  replies(): Promise<string>;
  setTime(now: number): void;
  request(json: string): unknown;
}

export interface CoreProvider extends Omit<Keyed, "explain"> {
  /** Gives null if the request is genuine, or the challenge if it is a handshake. */
  verify(body: Uint8Array | undefined, request: string, now: number): null | string | Answer;
  normalize(body: Uint8Array, request: string, now: number): [Envelope, Uint8Array][] | Answer;
}

export interface CoreSigner {
  /** Gives the headers, or with a `form` among the labels, a whole request for a test. */
  sign<Result = [string, string][]>(body: Uint8Array, labels: string, now: number): Result;
}

export interface Core {
  Signer: new (config: string) => CoreSigner;
  Verifier: new (config: string) => CoreVerifier;
  Receiver: new (config: string, store?: StoreFunction) => CoreReceiver;
  Provider: new (config: string) => CoreProvider;
  generateSecret(): string;
  /** With no attempt it gives the limits, and otherwise the action, the delay and the reason. */
  retryPolicy(scheme: string, attempt: undefined, result: ""): [number, number, number, number];
  retryPolicy(
    scheme: string,
    attempt: number,
    result: string,
  ): [string, number | null, string | null];
  sampleEvent(type: string, data: string, id: string | undefined, now: number): string;
  headerSlot(name: string): number | null | undefined;
  bigIntegers(json: Uint8Array): ArrayLike<number>;
  checkStore(address: string, store?: StoreFunction): unknown;
}

let loaded: Core | undefined;

/** Loads on first use, so that importing the package costs little. */
export function core(): Core {
  loaded ??= load();
  return loaded;
}
