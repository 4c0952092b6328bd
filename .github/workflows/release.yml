# Builds the packages for every platform, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, libc: "2_28", addon: linux-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, libc: "2_28", addon: linux-arm64 }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, libc: musllinux_1_2, addon: linux-x64-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, libc: musllinux_1_2, addon: linux-arm64-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, addon: darwin-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, addon: darwin-arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, addon: win32-x64 }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc, addon: win32-arm64 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      ADDON: ${{ matrix.addon }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      # On Linux both are built in one container, whose C library is old enough for most systems.
      - name: Build the wheel, and on Linux the addon
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.libc || 'off' }}
          args: --release --locked -m bindings-python/Cargo.toml -o packages
          before-script-linux: >-
            RUSTFLAGS="-C target-feature=-crt-static"
            cargo build --release --locked -p rolchat-webhooks-node --target ${{ matrix.target }}
      - name: Build the addon
        if: runner.os != 'Linux'
        run: cargo build --release --locked -p rolchat-webhooks-node --target "$TARGET"
      - name: Name the addon for its platform
        run: |
          mkdir addons
          find "target/$TARGET/release" -maxdepth 1 -name '*rolchat_webhooks_node.*' \
            \( -name '*.so' -o -name '*.dylib' -o -name '*.dll' \) -exec cp {} "addons/$ADDON.node" \;
          test -f "addons/$ADDON.node"

      - name: Receive a delivery with the wheel, and load the addon
        if: ${{ !endsWith(matrix.target, 'musl') }}
        run: |
          pip install packages/*.whl
          python examples/demo.py
          node -e 'require(process.argv[1]).generateSecret()' "./addons/$ADDON.node"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.addon }}
          path: |
            packages
            addons

  package:
    needs: native
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist
      - uses: actions/download-artifact@v5
        with:
          path: built
          merge-multiple: true
      - name: Put every addon into the one npm package
        run: |
          rm dist/*.whl dist/*.tgz
          cp built/packages/*.whl dist/
          cp built/addons/*.node bindings-node/dist/
          PATH="$PWD/.toolchain/bin:$PATH" npm pack --ignore-scripts --pack-destination dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
      - name: Draft the release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*
