// Builds dist/: the addon for this machine, the WebAssembly modules, the bundles and the types.
// ROLCHAT_PROFILE=dev builds the addon quickly instead of well.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const require = createRequire(import.meta.url);
const here = dirname(fileURLToPath(import.meta.url));
const dist = join(here, "dist");
const WASM_TARGET = "wasm32-unknown-unknown";
const NO_WASM =
  "rolchat-webhooks was built without WebAssembly, because this Rust has no wasm32 target. It " +
  "works in Node on this platform only, and not on edge runtimes. For those, run " +
  `\`rustup target add ${WASM_TARGET}\` and install it again.`;

const write = (file, text) => writeFileSync(join(dist, file), `${text}\n`);
const glueFolder = (name) => join(here, "../target/bindgen", name);

function run(program, args, env = {}) {
  const options = { cwd: here, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
  return execFileSync(program, args, {
    ...options,
    stdio: ["ignore", "pipe", "inherit"],
  }).toString();
}

/** Builds a library, and returns the file that can be loaded. */
function cargo(args, env) {
  const log = run(
    "cargo",
    ["build", "--locked", "--message-format=json-render-diagnostics", ...args],
    env,
  );
  const files = log
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).filenames ?? []);
  return files.findLast((file) => /\.(so|dylib|dll|wasm)$/.test(file));
}

function buildAddon() {
  const profile = process.env.ROLCHAT_PROFILE ?? "release";
  const musl = /^host: .*musl/m.test(run("rustc", ["-vV"]));
  // Rust's musl targets link statically by default, and so cannot make a library.
  const flags = musl ? { RUSTFLAGS: "-C target-feature=-crt-static" } : {};
  const library = cargo(["-p", "rolchat-webhooks-node", "--profile", profile], flags);
  copyFileSync(
    library,
    join(dist, `${process.platform}-${process.arch}${musl ? "-musl" : ""}.node`),
  );
}

function buildWasm(name, ...features) {
  const flags = { CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: "-C target-feature=+simd128" };
  const module = cargo(
    ["-p", "rolchat-webhooks-wasm", "--profile", "wasm", "--target", WASM_TARGET, ...features],
    flags,
  );
  run("cargo", [
    "run",
    "--locked",
    "-q",
    "-p",
    "rolchat-webhooks-bindgen",
    module,
    glueFolder(name),
  ]);
  const [from, to] = [join(glueFolder(name), "core_bg.wasm"), join(dist, `${name}.wasm`)];
  if (spawnSync("wasm-opt", ["--version"]).error) copyFileSync(from, to);
  else run("wasm-opt", ["-Os", "--strip-producers", from, "-o", to]);
}

/** Bundles an entry point with one way of loading the core, and one of the two modules. */
function bundle(entry, file, { load, wasm = "core", suffix = "", ...options }) {
  const importWasm = { path: `./${wasm}.wasm${suffix}`, external: true };
  return build({
    entryPoints: [join(here, "ts", entry)],
    outfile: join(dist, file),
    bundle: true,
    format: file.endsWith(".mjs") ? "esm" : "cjs",
    target: "es2022",
    tsconfigRaw: {},
    alias: {
      "#load": join(here, `ts/load/${load}.ts`),
      "#glue": join(glueFolder(wasm), "core.js"),
    },
    plugins: [
      { name: "wasm", setup: (on) => on.onResolve({ filter: /\.wasm$/ }, () => importWasm) },
    ],
    external: ["./fallback.js", "cloudflare:*"],
    logLevel: "error",
    ...options,
  });
}

/** Writes the files that package.json exports, each with a few names from a bundle. */
async function writeEntry(name, edgeBundle) {
  const { metafile } = await bundle(`${name}.ts`, "names.mjs", {
    load: "node",
    platform: "node",
    write: false,
    metafile: true,
  });
  const names = `{ ${Object.values(metafile.outputs)[0].exports.join(", ")} }`;
  // `import` and `require` share one copy, so that `instanceof` holds between them.
  write(`${name}.js`, `const ${names} = require("./node.js");\nmodule.exports = ${names};`);
  write(`${name}.mjs`, `export ${names} from "./${name}.js";`);
  write(`${name}.d.mts`, `export * from "./types/${name}.js";`);
  for (const runtime of ["workerd", "edge-light"]) {
    write(
      `${name}.${runtime}.mjs`,
      hasWasm ? `export ${names} from "./${edgeBundle}-on-${runtime}.mjs";` : refusal,
    );
  }
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
buildAddon();
await bundle("load/whole.ts", "node.js", { load: "node", platform: "node" });
await bundle("cloudflare/index.ts", "cloudflare.mjs", {});
write("cloudflare.d.mts", 'export * from "./types/cloudflare/index.js";');

const hasWasm = existsSync(
  run("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]).trim(),
);
const refusal = `throw new Error(${JSON.stringify(NO_WASM)});`;
if (hasWasm) {
  buildWasm("verify", "--no-default-features");
  buildWasm("core");
  await bundle("load/fallback.ts", "fallback.js", { platform: "node" });
  // Next.js asks for a compiled module with a suffix.
  for (const [runtime, suffix] of [
    ["workerd", ""],
    ["edge-light", "?module"],
  ]) {
    await bundle("load/whole.ts", `whole-on-${runtime}.mjs`, { load: "edge", suffix });
    await bundle("verify.ts", `verify-on-${runtime}.mjs`, { load: "edge", wasm: "verify", suffix });
  }
} else {
  console.warn(NO_WASM);
  write("fallback.js", refusal);
  write("NO-WASM.txt", NO_WASM);
}
await writeEntry("index", "whole");
await writeEntry("testing", "whole");
await writeEntry("verify", "verify");

const tsc = join(dirname(require.resolve("typescript/package.json")), "bin/tsc");
for (const project of [".", "ts/cloudflare"]) {
  execFileSync(process.execPath, [tsc, "-p", project], { cwd: here, stdio: "inherit" });
}
