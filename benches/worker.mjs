// The Worker that workerd.mjs times.

import { Verifier } from "rolchat-webhooks/verify";

const encoder = new TextEncoder();
const importKey = (secret) =>
  crypto.subtle.importKey("raw", encoder.encode(secret), { name: "HMAC", hash: "SHA-256" }, false, [
    "verify",
  ]);

async function byHand(key, body, headers) {
  const timestamp = headers["x-rolchat-timestamp"];
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= 300)) throw new Error("stale");
  const message = new Uint8Array(timestamp.length + 1 + body.length);
  encoder.encodeInto(`${timestamp}.`, message);
  message.set(body, timestamp.length + 1);
  const mac = Uint8Array.fromHex(headers["x-rolchat-signature"].slice(7));
  if (!(await crypto.subtle.verify("HMAC", key, mac, message))) throw new Error("forged");
}

export default {
  async fetch(request, { secret, headers, count, body: text }) {
    const [name, body] = [new URL(request.url).pathname.slice(1), encoder.encode(text)];
    const [verifier, key] = [new Verifier({ secrets: secret }), await importKey(secret)];
    for (let n = 0; n < count; n++) {
      if (name === "ours") verifier.verify(body, headers);
      else await byHand(name === "kept" ? key : await importKey(secret), body, headers);
    }
    return new Response(null);
  },
};
