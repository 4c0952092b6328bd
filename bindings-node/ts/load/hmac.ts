/**
 * WebCrypto's HMAC, for the WebAssembly module. The arguments are views of that module's memory, so
 * they are read before anything is awaited.
 */
export async function hmac(
  key: Uint8Array<ArrayBuffer>,
  prefix: Uint8Array,
  body: Uint8Array,
): Promise<ArrayBuffer> {
  const message = new Uint8Array(prefix.length + body.length);
  message.set(prefix);
  message.set(body, prefix.length);
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const imported = await crypto.subtle.importKey("raw", key, algorithm, false, ["sign"]);
  return await crypto.subtle.sign("HMAC", imported, message);
}
