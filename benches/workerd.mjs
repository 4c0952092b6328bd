// workerd's part of verify.py. Batches are timed from outside, since a Worker's clock is coarse.

import { join } from "node:path";
import { buildSync } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { given, race, timed } from "./measure.mjs";

const dist = join(import.meta.dirname, "../bindings-node/dist");
const [bundle] = buildSync({
  entryPoints: [join(import.meta.dirname, "worker.mjs")],
  bundle: true,
  write: false,
  format: "esm",
  conditions: ["workerd"],
  external: ["*.wasm"],
}).outputFiles;

const modules = [
  { type: "ESModule", path: join(dist, "worker.mjs"), contents: bundle.text },
  { type: "CompiledWasm", path: join(dist, "verify.wasm") },
];
const options = {
  cf: false,
  host: "127.0.0.1",
  compatibilityDate: "2025-06-01",
  modulesRoot: dist,
  modules,
  bindings: given,
};
const workerd = new Miniflare(convertV4MiniflareOptions(options));
const base = await workerd.ready;

const calling = (name) => () =>
  timed(given.count, async () => {
    const response = await fetch(base + name);
    if (!response.ok) throw new Error(await response.text());
  });

console.log(
  JSON.stringify(
    await race({
      ours: calling("ours"),
      WebCrypto: calling("usual"),
      "WebCrypto, key kept": calling("kept"),
    }),
  ),
);
await workerd.dispose();
