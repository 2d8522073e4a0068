DEBUG_BIN := $(abspath $(or $(CARGO_TARGET_DIR),target))/debug/browserd
RELEASE_BIN := $(abspath $(or $(CARGO_TARGET_DIR),target))/release/browserd

.PHONY: run test check lint chrome check-clients check-mcp check-vitals generate baseline bench

# Builds and starts the daemon. Flags go in ARGS: make run ARGS="--port 5000"
run:
	cargo build --release --locked
	@scripts/ensure-chrome.sh $(RELEASE_BIN)
	$(RELEASE_BIN) serve $(ARGS)

# Needs only Rust and Chrome.
test: chrome
	cargo test --locked

# The linters and the slower suites. Also needs Node.js, Python and Go.
check: lint check-clients check-mcp check-vitals

lint: node_modules
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	npx eslint
	npx tsc

check-clients: chrome
	$(MAKE) -C clients check BROWSERD_BIN=$(DEBUG_BIN)

check-mcp: chrome .tools/mcp
	.tools/mcp/bin/ruff check tests/mcp
	BROWSERD_BIN_DIR=$(dir $(DEBUG_BIN)) .tools/mcp/bin/pytest -q -p no:cacheprovider tests/mcp

check-vitals: chrome node_modules
	cargo test --locked --test integration -- --ignored web_vitals

# Writes the tables and the chart of docs/performance.md. Run nothing else meanwhile. PARTS="steps agents growth" picks some.
bench:
	cargo build --release --locked
	@scripts/ensure-chrome.sh $(RELEASE_BIN)
	cd benches && npm ci --ignore-scripts
	node benches/run.js $(RELEASE_BIN) $(PARTS)

# Writes the three clients and docs/api.md from the protos.
generate:
	$(MAKE) -C clients generate

# Makes today's protos the ones that `buf breaking` compares with.
baseline:
	$(MAKE) -C clients baseline

.tools/mcp: tests/mcp/requirements.txt
	python3 -m venv --clear $@
	$@/bin/pip install -q -r $<

chrome:
	cargo build --locked
	@scripts/ensure-chrome.sh $(DEBUG_BIN)

node_modules: package-lock.json
	npm ci
	touch $@
