// Opening what the core hands back.

import type { CoreReceiver, Refusal, Reply, Requests } from "./core.js";
import { VerificationError } from "./outcome.js";

/** @internal */
export function open<Value>(reply: Reply<Value>): Value {
  if (typeof reply === "string") return JSON.parse(reply);
  if (reply === null || typeof reply === "number") return reply as Value;
  if (Array.isArray(reply)) return reply.map(open) as Value;
  return { ...JSON.parse(reply.json), raw: reply.raw };
}

/**
 * Opens a reply, and throws it if it is a refusal.
 * @internal
 */
export function accept<Value>(reply: Reply<Value | Refusal>): Value {
  const value = open(reply);
  if ((value as Refusal | null)?.status) throw new VerificationError(value as Refusal);
  return value as Value;
}

/** @internal */
export async function ask<Name extends keyof Requests>(
  receiver: CoreReceiver,
  name: Name,
  argument: Requests[Name][0],
): Promise<Requests[Name][1]> {
  return open(await receiver.request(JSON.stringify({ [name]: argument })));
}
