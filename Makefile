DEBUG_BIN := $(abspath $(or $(CARGO_TARGET_DIR),target))/debug/browserd
RELEASE_BIN := $(abspath $(or $(CARGO_TARGET_DIR),target))/release/browserd

.PHONY: run test check lint chrome

# Builds and starts the daemon. Flags go in ARGS: make run ARGS="--port 5000"
run:
	cargo build --release --locked
	@scripts/ensure-chrome.sh $(RELEASE_BIN)
	$(RELEASE_BIN) serve $(ARGS)

# Needs only Rust and Chrome.
test: chrome
	cargo test --locked

# The linters and the slower suites. Also needs Node.js.
check: lint

lint: node_modules
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	npx eslint
	npx tsc

chrome:
	cargo build --locked
	@scripts/ensure-chrome.sh $(DEBUG_BIN)

node_modules: package-lock.json
	npm ci
	touch $@
