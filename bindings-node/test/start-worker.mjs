// Bundles a Worker as Wrangler would, and runs it in real workerd with no Node compatibility.

import { join } from "node:path";
import { buildSync } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";

const dist = join(import.meta.dirname, "../dist");

/** The Worker's script, then the WebAssembly that it imports. */
export function bundleWorker(file) {
  const { outputFiles, metafile } = buildSync({
    entryPoints: [file],
    bundle: true,
    write: false,
    metafile: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "*.wasm"],
  });
  const imported = Object.values(metafile.outputs)[0].imports.map(({ path }) => path);
  return [
    { type: "ESModule", path: join(dist, "worker.mjs"), contents: outputFiles[0].text },
    ...[...new Set(imported.filter((path) => path.endsWith(".wasm")))].map((path) => ({
      type: "CompiledWasm",
      path: join(dist, path),
    })),
  ];
}

export function startWorker(file, options = {}) {
  return new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      host: "127.0.0.1",
      compatibilityDate: "2025-06-01",
      modulesRoot: dist,
      modules: bundleWorker(file),
      ...options,
    }),
  );
}
