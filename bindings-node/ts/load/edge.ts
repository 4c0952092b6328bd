import * as glue from "#glue";
import type { Core } from "../core.js";
// workerd compiles only the WebAssembly that is imported.
import module from "./core.wasm";

export function load(): Core {
  glue.initSync({ module });
  return glue;
}
