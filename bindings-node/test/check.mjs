// Assertions and requests that work on every runtime, since workerd has no node:assert.

export const SECRET = "a-secret-that-only-these-tests-use";
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const encode = (text) => new TextEncoder().encode(text);

export function equal(actual, expected) {
  const show = (value) =>
    JSON.stringify(value, (_, one) => (typeof one === "bigint" ? { bigint: `${one}` } : one));
  if (show(actual) !== show(expected))
    throw new Error(`got ${show(actual)}, expected ${show(expected)}`);
}

export function includes(text, part) {
  if (!text.includes(part))
    throw new Error(`${JSON.stringify(text)} lacks ${JSON.stringify(part)}`);
}

export async function thrown(work, part = "") {
  try {
    await work();
  } catch (error) {
    includes(error.message, part);
    return error;
  }
  throw new Error(`nothing was thrown, expected ${part}`);
}

/** A body and its headers, signed with WebCrypto rather than with our own signer. */
export async function delivery(id = "evt_1", data = null, secret = SECRET) {
  const body = JSON.stringify({ id, type: "conversation.created", data });
  const timestamp = `${Math.floor(Date.now() / 1000)}`;
  const key = await crypto.subtle.importKey(
    "raw",
    encode(secret),
    { name: "HMAC", hash: "SHA-256" },
    false,
    ["sign"],
  );
  const mac = new Uint8Array(await crypto.subtle.sign("HMAC", key, encode(`${timestamp}.${body}`)));
  const headers = {
    "x-rolchat-timestamp": timestamp,
    "x-rolchat-signature": `sha256=${Array.from(mac, (byte) => byte.toString(16).padStart(2, "0")).join("")}`,
    "x-rolchat-nonce": crypto.randomUUID(),
  };
  return [body, headers];
}
