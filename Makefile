DEBUG_BIN := $(abspath $(or $(CARGO_TARGET_DIR),target))/debug/browserd
RELEASE_BIN := $(abspath $(or $(CARGO_TARGET_DIR),target))/release/browserd

.PHONY: run test check lint format bundle chrome check-clients check-mcp check-devtools check-vitals check-widgets check-containers check-users check-postgres check-cluster cluster endurance fuzz soak generate baseline bench

# Builds and starts the daemon. Flags go in ARGS: make run ARGS="--port 5000"
run:
	cargo build --release --locked
	@scripts/ensure-chrome.sh $(RELEASE_BIN)
	$(RELEASE_BIN) serve $(ARGS)

# PostgreSQL, HAProxy and three nodes on loopback, until Ctrl-C. PORT (4444) is the first of five; the nodes' flags go in ARGS.
cluster:
	cargo build --release --locked
	@scripts/ensure-chrome.sh $(RELEASE_BIN)
	@scripts/cluster.sh run $(RELEASE_BIN) $(ARGS)

# Needs only Rust, Chrome and curl.
test: chrome
	cargo test --locked

# The linters and the slower suites. Also needs Node.js, Python and Go, and installs PostgreSQL and HAProxy.
check: lint check-clients check-mcp check-devtools check-vitals check-widgets check-containers check-users check-postgres check-cluster

lint: node_modules
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	npx prettier --check --log-level warn .
	npx eslint
	npx tsc
	node scripts/bundle.js --check

format: node_modules
	cargo fmt
	npx prettier --write --log-level warn .

# Writes src/bundles/ from the JavaScript, and src/injected/bridge.d.ts from the Rust types.
bundle: node_modules
	node scripts/bundle.js
	BROWSERD_WRITE_DECLARATIONS=1 cargo test --locked --lib the_declarations_are_current

check-clients: chrome
	$(MAKE) -C clients check BROWSERD_BIN=$(DEBUG_BIN)

check-mcp: chrome .tools/mcp
	.tools/mcp/bin/ruff check tests/mcp tests/soak
	BROWSERD_BIN_DIR=$(dir $(DEBUG_BIN)) .tools/mcp/bin/pytest -q -p no:cacheprovider tests/mcp

# Playwright and Puppeteer at the DevTools endpoint.
check-devtools: chrome tests/devtools/node_modules
	BROWSERD_BIN=$(DEBUG_BIN) node --test --test-timeout=600000 tests/devtools/*.test.js

check-vitals: chrome node_modules
	cargo test --locked --test integration -- --ignored web_vitals

# The cases on the widgets of component libraries.
check-widgets: chrome node_modules tests/widgets/node_modules
	node tests/widgets/build.js
	cargo test --locked --test integration -- --ignored every_widget_case

check-containers: chrome
	@if unshare -Urpf --mount-proc true; then cargo test --locked --test integration -- --ignored containers::; \
	else echo "Skipped the tests in containers: this machine allows no user namespaces."; fi

check-users: chrome
	@if [ "$$(id -u)" = 0 ]; then cargo test --locked --test integration -- --ignored another_user_of_the_machine; \
	else echo "Skipped the test that calls as another user: it needs root."; fi

# The tests that touch the store, with PostgreSQL in SQLite's place.
check-postgres: chrome
	scripts/cluster.sh with-postgres cargo test --locked --test integration -- --include-ignored \
		::store:: ::states:: ::files:: ::state_files:: ::sessions:: ::recovery:: ::losses:: ::suspension:: ::kills:: ::tenants:: ::draining::

check-cluster: chrome
	@scripts/cluster.sh install pgbouncer
	cargo test --locked --test integration -- --ignored cluster::

endurance: chrome
	cargo test --locked --test integration -- --ignored --nocapture endurance::

# FUZZ_SECONDS is for each parser, and TARGET picks some by name. Needs a C++ compiler.
fuzz:
	nice -n 19 scripts/fuzz.sh $(TARGET)

# Sizes go in ARGS: make soak ARGS="--actions 2000". With BROWSERD_BIN set, it builds nothing.
soak:
	$(if $(BROWSERD_BIN),,cargo build --release --locked)
	BROWSERD_BIN=$(or $(BROWSERD_BIN),$(RELEASE_BIN)) python3 -B tests/soak/soak.py $(ARGS)

# Writes the tables and the chart of docs/performance.md, and the README's figures. Run nothing else meanwhile. PARTS="app steps agents endpoint growth costs" picks some.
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

tests/%/node_modules: tests/%/package-lock.json
	cd tests/$* && npm ci
	touch $@
