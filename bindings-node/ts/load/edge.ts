import * as glue from "#glue";
import type { Core } from "../core.js";
// workerd compiles only the WebAssembly that is imported.
import module from "./core.wasm";

declare const WebAssembly: { Module: new () => object };

export function load(): Core {
  // Next.js compiles it in another realm, where the glue's `instanceof` would not know it.
  if (!(module instanceof WebAssembly.Module))
    Object.setPrototypeOf(module, WebAssembly.Module.prototype);
  glue.initSync({ module });
  return glue;
}
