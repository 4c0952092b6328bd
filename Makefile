# make demo    a receiver on SQLite, and five deliveries to it; needs Rust, Python and make
# make test    builds and tests everything
# make lint    every linter and type checker
# make bench   the benchmarks
#
# All but the demo run in the toolchain of environment.yml, which micromamba, mamba or conda
# installs into .toolchain/. With TOOLCHAIN=path they use the tools on PATH instead.

TOOLCHAIN ?= conda
PYTHON ?= python3
# dev builds quickly; release is what users install, and what is measured.
PROFILE ?= dev

ifeq ($(TOOLCHAIN),path)
TOOLS :=
else
TOOLS := .toolchain/.ready
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
PREFIX_PATH := $(CURDIR)/.toolchain/bin:
endif
RUN := env -u CONDA_PREFIX PATH="$(CURDIR)/.venv/bin:$(PREFIX_PATH)$(PATH)" \
	VIRTUAL_ENV="$(CURDIR)/.venv" SYSTEM_PATH="$(PATH)" ROLCHAT_PROFILE=$(PROFILE)
NPM_PROJECTS := . bindings-node/test
NODE_MODULES := $(NPM_PROJECTS:%=%/node_modules/.ready)
BIOME := bindings-node/test/node_modules/.bin/biome

.PHONY: demo test test-debian lint format bench faults vectors build
.NOTPARALLEL:

demo:
	@command -v cargo >/dev/null || { echo "make demo needs Rust, and cargo is not on PATH"; exit 1; }
	@test -x .venv-demo/bin/pip || $(PYTHON) -m venv .venv-demo
	@echo "Building the Python package. The first time takes a minute or two."
	@MATURIN_PEP517_ARGS="--profile dev" .venv-demo/bin/pip install -q ./bindings-python
	@.venv-demo/bin/python examples/demo.py

test: build
	$(RUN) cargo test --locked
	$(RUN) node --test bindings-node/test/*.test.mjs
	$(RUN) pytest -m "not debian"

# Needs pgbouncer, which conda-forge lacks: apt-get install pgbouncer.
test-debian: build
	$(RUN) pytest -m debian

lint: build
	$(RUN) cargo fmt --check
	$(RUN) cargo clippy --locked --workspace --all-targets -- -D warnings
	$(RUN) cargo clippy --locked -p rolchat-webhooks-wasm --target wasm32-unknown-unknown -- -D warnings
	$(RUN) RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) stubtest rolchat_webhooks._core
	$(RUN) $(BIOME) ci --error-on-warnings
	$(RUN) npx tsc -p bindings-node
	$(RUN) npx tsc -p bindings-node/ts/cloudflare

format: .venv/.ready $(NODE_MODULES)
	$(RUN) cargo fmt
	$(RUN) ruff check --fix-only
	$(RUN) ruff format
	$(RUN) $(BIOME) check --write

bench: PROFILE = release
bench: RUN += ROLCHAT_PROFILE=release
bench: build benches/node_modules/.ready
	$(RUN) python -m benches $(ONLY)

# The long form of the fault test that `make test` runs.
faults: PROFILE = release
faults: RUN += ROLCHAT_PROFILE=release
faults: build
	$(RUN) python -m tests.faults

vectors:
	$(PYTHON) tests/vectors/generate.py

build: .venv/.ready $(NODE_MODULES)
	$(RUN) maturin develop -q --locked --profile $(PROFILE) -m bindings-python/Cargo.toml
	$(RUN) node bindings-node/build.mjs

.toolchain/.ready: environment.yml
	@test -n "$(CONDA)" || { echo "Install micromamba, mamba or conda, or pass TOOLCHAIN=path"; exit 1; }
	rm -rf .toolchain .venv
	$(CONDA) env create -q -y -p "$(CURDIR)/.toolchain" -f environment.yml
	touch $@

.venv/.ready: requirements-dev.txt $(TOOLS)
	test -x .venv/bin/pip || PATH="$(PREFIX_PATH)$(PATH)" $(PYTHON) -m venv .venv
	.venv/bin/pip install -q -r requirements-dev.txt
	touch $@

%/node_modules/.ready: %/package-lock.json $(TOOLS)
	cd $* && $(RUN) npm ci --ignore-scripts
	touch $@

node_modules/.ready: package-lock.json $(TOOLS)
	$(RUN) npm ci --ignore-scripts
	touch $@
