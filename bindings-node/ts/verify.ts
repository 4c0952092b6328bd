// `rolchat-webhooks/verify`. On edge runtimes it comes with a smaller WebAssembly module.

export type { Body } from "./body.js";
export type { Event } from "./event.js";
export type { HeaderSource } from "./headers.js";
export type { Scheme, Secret, Secrets, Time, VerifierOptions } from "./options.js";
export { type Code, type Explanation, VerificationError } from "./outcome.js";
export { type Delivery, Verifier } from "./verifier.js";
