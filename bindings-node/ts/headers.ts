import { core } from "./core.js";

type HeaderValue =
  string | number | Uint8Array | readonly (string | Uint8Array)[] | null | undefined;

/** `Headers`, a `Map`, pairs of name and value, or an object such as Node's `request.headers`. */
export type HeaderSource =
  Iterable<readonly [string, HeaderValue]> | { readonly [name: string]: HeaderValue };

/** What each name that has been seen is packed under; "" for those that the core does not read. */
const prefixes = /* @__PURE__ */ new Map<string, string>();

/**
 * The headers that the core reads, as one string.
 * @internal
 */
export function packHeaders(headers: HeaderSource): string {
  if (typeof headers !== "object" || headers === null) {
    throw new TypeError("headers must be an object, a Headers, or pairs of name and value");
  }
  let packed = "";
  if (Symbol.iterator in headers) {
    for (const [name, value] of headers) packed += pack(prefixOf(name), value);
  } else {
    for (const name in headers) {
      const prefix = prefixOf(name);
      if (prefix !== "") packed += pack(prefix, headers[name]);
    }
  }
  return packed;
}

function prefixOf(name: string): string {
  let prefix = prefixes.get(name);
  if (prefix === undefined) {
    const slot = core().headerSlot(String(name));
    prefix = typeof slot === "number" ? `\0${String.fromCharCode(48 + slot)}` : "";
    // Senders choose the names, so the memory of them is bounded.
    if (prefixes.size >= 256) prefixes.clear();
    prefixes.set(name, prefix);
  }
  return prefix;
}

function pack(prefix: string, value: HeaderValue): string {
  if (prefix === "" || value === null || value === undefined) return "";
  if (typeof value === "string")
    return prefix + (value.includes("\0") ? value.replaceAll("\0", "\ufffd") : value);
  if (Array.isArray(value)) return value.map((one) => pack(prefix, one)).join("");
  const isBytes = ArrayBuffer.isView(value);
  return pack(
    prefix,
    isBytes ? Array.from(value, (byte) => String.fromCharCode(byte)).join("") : String(value),
  );
}
