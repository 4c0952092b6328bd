// Timing, as in measure.py, which also supplies the inputs.

import { createHmac, timingSafeEqual } from "node:crypto";
import { json } from "node:stream/consumers";

const ROUNDS = 15;

export const given = await json(process.stdin);

export async function race(contenders) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, run] of Object.entries(contenders)) times[name].push(await run());
  }
  const median = (all) => all.slice(1).sort((a, b) => a - b)[ROUNDS >> 1];
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

export async function timed(count, work) {
  const start = performance.now();
  await work();
  return ((performance.now() - start) * 1000) / count;
}

/** A contender that makes one call again and again. */
export const calling = (count, call) => () =>
  timed(count, () => {
    for (let n = 0; n < count; n++) call();
  });

/** Freshness and signature, as people write them. */
export function verifyByHand(key, body, headers) {
  const timestamp = headers["x-rolchat-timestamp"];
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= 300)) throw new Error("stale");
  const mac = createHmac("sha256", key).update(`${timestamp}.`).update(body).digest("hex");
  const [expected, sent] = [
    Buffer.from(`sha256=${mac}`),
    Buffer.from(headers["x-rolchat-signature"]),
  ];
  if (expected.length !== sent.length || !timingSafeEqual(expected, sent))
    throw new Error("forged");
}
