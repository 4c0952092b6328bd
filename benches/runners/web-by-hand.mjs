// Freshness and signature, as people write them with WebCrypto.

import { ensure } from "./session.mjs";

const encoder = new TextEncoder();

export const importKey = (secret) =>
  crypto.subtle.importKey("raw", encoder.encode(secret), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
    "verify",
  ]);

export function canonical(timestamp, body) {
  const message = new Uint8Array(timestamp.length + 1 + body.length);
  encoder.encodeInto(`${timestamp}.`, message);
  message.set(body, timestamp.length + 1);
  return message;
}

export async function check(key, body, timestamp, signature) {
  ensure(Math.abs(Date.now() / 1000 - Number(timestamp)) <= 300);
  const mac = Uint8Array.fromHex(signature.slice(7));
  ensure(await crypto.subtle.verify("HMAC", key, mac, canonical(timestamp, body)));
}
