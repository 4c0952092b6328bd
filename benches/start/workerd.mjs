// Prints a Worker's cold start, in a new workerd so that nothing compiled is at hand.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { json } from "node:stream/consumers";
import { bundleWorker, startWorker } from "../../bindings-node/test/start-worker.mjs";

const [file, SECRET] = process.argv.slice(2);
const [body, headers] = await json(process.stdin);
const [{ contents: script }, ...rest] = bundleWorker(file);
const wasm = rest.map(({ path }) => [basename(path), readFileSync(path, "base64")]);

const options = { bindings: { SECRET }, workerLoaders: { LOADER: {} } };
const workerd = startWorker(join(import.meta.dirname, "loader.mjs"), options);
const request = { method: "POST", body: JSON.stringify({ body, headers, script, wasm }) };
console.log(await (await fetch(await workerd.ready, request)).text());
await workerd.dispose();
