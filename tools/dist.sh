#!/usr/bin/env bash
# Builds the wheel, the sdist and the npm tarball into dist/, for this platform. `make dist` runs it.
set -euo pipefail
cd "$(dirname "$0")/.."
rm -rf dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# conda-forge's linker writes its own folder into the search path of whatever it links.
forget_toolchain() {
  [ "$(uname)" = Linux ] || return 0
  # Removing the entry alone would leave its text in the file.
  patchelf --set-rpath "" "$@"
  patchelf --remove-rpath "$@"
}

maturin sdist -m bindings-python/Cargo.toml -o dist
maturin build --locked --release --auditwheel check -m bindings-python/Cargo.toml -o "$work"
wheel unpack "$work"/*.whl -d "$work/wheel"
forget_toolchain "$work"/wheel/*/rolchat_webhooks/_core*.so
wheel pack "$work"/wheel/* -d dist

ROLCHAT_PROFILE=release node bindings-node/build.mjs
forget_toolchain bindings-node/dist/*.node
npm pack --ignore-scripts --loglevel=error --pack-destination dist
