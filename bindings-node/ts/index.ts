export type { Body } from "./body.js";
export type { Event } from "./event.js";
export type { HeaderSource } from "./headers.js";
export type { DeadLetter, Health, WorkOptions } from "./inbox.js";
export type {
  Logger,
  ReceiverOptions,
  Scheme,
  Secret,
  Secrets,
  Time,
  VerifierOptions,
} from "./options.js";
export { type Code, type Outcome, VerificationError } from "./outcome.js";
export { checkStore } from "./own-store.js";
export { Receiver } from "./receiver.js";
export { generateSecret, Signer, type SignOptions } from "./signer.js";
export type { Admission, Entry, Found, Store } from "./store.js";
export { type Delivery, Verifier } from "./verifier.js";
