# The toolchain that `make test`, `make lint` and `make bench` install into .toolchain/.
name: rolchat-webhooks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rust=1.96
  - rust-std-wasm32-unknown-unknown=1.96
  - c-compiler
  - binaryen=121
  - python=3.12
  - pip
  - nodejs=24
  - go=1.26
  - golangci-lint=2
  - pkg-config
  - ruby=3.4
  - php=8.5
  # The Ruby and PHP bindings read their language's headers with it.
  - clang
  - libclang
  - valkey-server=9
  - postgresql=18
  - nginx=1.31
  - actionlint=1.7
  - cargo-deny=0.19
  # For `make dist` on Linux: an old C library to link against, and a way to remove this
  # environment's path from what it links.
  - sysroot_linux-64=2.28
  - patchelf
