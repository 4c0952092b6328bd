// Builds dist/: the addon for this machine, the WebAssembly module, the bundles and the types.
// ROLCHAT_PROFILE=dev builds the addon quickly instead of well.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const require = createRequire(import.meta.url);
const here = dirname(fileURLToPath(import.meta.url));
const dist = join(here, "dist");
const glue = join(here, "../target/bindgen");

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

function bundle(entry, file, options) {
  buildSync({
    entryPoints: [join(here, "ts", entry)],
    outfile: join(dist, file),
    bundle: true,
    target: "es2022",
    tsconfigRaw: {},
    logLevel: "error",
    ...options,
  });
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

function buildWasm() {
  const target = "wasm32-unknown-unknown";
  if (!existsSync(run("rustc", ["--print", "target-libdir", "--target", target]).trim())) {
    return false;
  }
  const flags = { CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: "-C target-feature=+simd128" };
  const module = cargo(
    ["-p", "rolchat-webhooks-wasm", "--profile", "wasm", "--target", target],
    flags,
  );
  run("cargo", ["run", "--locked", "-q", "-p", "rolchat-webhooks-bindgen", module, glue]);
  const [from, to] = [join(glue, "core_bg.wasm"), join(dist, "core.wasm")];
  if (spawnSync("wasm-opt", ["--version"]).error) {
    copyFileSync(from, to);
  } else {
    run("wasm-opt", ["-Os", "--strip-producers", from, "-o", to]);
  }
  return true;
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
buildAddon();
const hasWasm = buildWasm();

const alias = (load) => ({ "#load": join(here, "ts/load", load), "#glue": join(glue, "core.js") });
bundle("index.ts", "node.js", {
  platform: "node",
  alias: alias("node.ts"),
  external: ["./wasm.js"],
});
if (hasWasm) {
  bundle("load/fallback.ts", "wasm.js", { platform: "node", alias: alias("node.ts") });
  bundle("index.ts", "edge.mjs", { format: "esm", alias: alias("edge.ts"), external: ["*.wasm"] });
} else {
  const notice =
    "rolchat-webhooks was built without WebAssembly, because this Rust has no wasm32 target. " +
    "It works in Node on this platform only, and not on edge runtimes. For those, run " +
    "`rustup target add wasm32-unknown-unknown` and install it again.";
  console.warn(notice);
  for (const file of ["wasm.js", "edge.mjs"]) {
    writeFileSync(join(dist, file), `throw new Error(${JSON.stringify(notice)});\n`);
  }
}
bundle("cloudflare/index.ts", "cloudflare.mjs", { format: "esm", external: ["cloudflare:*"] });

// `import` and `require` share one copy, so that `instanceof` holds between them.
const names = Object.keys(require(join(dist, "node.js"))).join(", ");
writeFileSync(
  join(dist, "node.mjs"),
  `import all from "./node.js";\nexport const { ${names} } = all;\n`,
);

const tsc = join(dirname(require.resolve("typescript/package.json")), "bin/tsc");
for (const project of [".", "ts/cloudflare"]) {
  execFileSync(process.execPath, [tsc, "-p", project], { cwd: here, stdio: "inherit" });
}
writeFileSync(join(dist, "index.d.mts"), 'export * from "./types/index.js";\n');
writeFileSync(join(dist, "cloudflare.d.mts"), 'export * from "./types/cloudflare/index.js";\n');
