import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as glue from "#glue";

glue.initSync({ module: readFileSync(join(__dirname, WASM_FILE)) });

/** The WebAssembly module, for a Node that has no addon. */
export const core = glue;
