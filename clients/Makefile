# Needs python3, go, node and npm. Every other tool is installed into git-ignored folders here.

VENV := $(CURDIR)/.tools/venv/bin
BUF := $(CURDIR)/generator/node_modules/.bin/buf
STAGE := $(CURDIR)/.tools/generated

PYTHON_TOOLS := .tools/venv/installed
EXAMPLE_TOOLS := .tools/examples/installed
BUF_TOOLS := generator/node_modules/.package-lock.json
TYPESCRIPT_TOOLS := typescript/node_modules/.package-lock.json

# From the repository's root.
GENERATED := docs/api.md clients/typescript/src/gen clients/go/pb \
	$(patsubst %,clients/go/%.gen.go,calls errors methods options steps words) \
	$(addprefix clients/python/src/browserd/,v1 _actions.py errors.py pb.py step.py types.py)

export BROWSERD_BIN

.PHONY: generate baseline check check-protos check-generated check-python check-examples check-go check-typescript stage daemon

# Writes the three clients and docs/api.md.
generate: stage
	@cd .. && for path in $(GENERATED); do rm -rf $$path && cp -R $(STAGE)/$$path $$path || exit; done

# Accepts the protos as they are: later changes must stay compatible with them.
baseline: $(BUF_TOOLS)
	cd .. && $(BUF) build -o clients/baseline.binpb

check: daemon check-protos check-generated check-python check-examples check-go check-typescript

check-protos: $(BUF_TOOLS) $(PYTHON_TOOLS)
	cd .. && $(BUF) lint
	cd .. && $(BUF) breaking --against clients/baseline.binpb
	cd .. && $(BUF) build -o clients/.tools/current.binpb
	$(VENV)/python -m generator.signatures baseline.binpb .tools/current.binpb

check-generated: stage
	@cd .. && for path in $(GENERATED); do diff -rq -x __pycache__ $(STAGE)/$$path $$path || \
		{ echo "The generated code is stale. Run: make -C clients generate"; exit 1; }; done

check-python: daemon $(PYTHON_TOOLS)
	$(VENV)/ruff check . ../examples
	$(VENV)/ruff format --check . ../examples
	$(VENV)/mypy
	cd python && $(VENV)/pytest -q

check-examples: export BROWSERD_CHROME_ARG := --host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1
check-examples: daemon $(EXAMPLE_TOOLS)
	cd ../examples && $(CURDIR)/.tools/examples/bin/pytest -q -p no:cacheprovider --browserd-own-daemon

check-go: daemon
	cd go && ! gofmt -l . | grep .
	cd go && go vet ./...
	cd go && go test -count=1 ./...

check-typescript: daemon $(TYPESCRIPT_TOOLS)
	rm -rf typescript/dist typescript/build
	cd typescript && npm run --silent build && npm run --silent lint && npm test --silent

stage: $(BUF_TOOLS) $(PYTHON_TOOLS) .tools/protoc-gen-go
	rm -rf $(STAGE)
	cd .. && $(BUF) generate -o $(STAGE)

daemon:
	@test -x "$(BROWSERD_BIN)" || { echo "Set BROWSERD_BIN to the absolute path of a browserd binary."; exit 1; }

$(PYTHON_TOOLS): generator/requirements.txt
	python3 -m venv --clear .tools/venv
	$(VENV)/pip install --quiet --disable-pip-version-check -r $<
	touch $@

# The client is really installed here, so that pytest finds its plugin as it does for a user.
$(EXAMPLE_TOOLS): ../examples/requirements.txt python/pyproject.toml
	python3 -m venv --clear .tools/examples
	.tools/examples/bin/pip install --quiet --disable-pip-version-check -r $<
	.tools/examples/bin/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e python
	touch $@

.tools/protoc-gen-go: go/go.mod
	cd go && go build -o ../$@ google.golang.org/protobuf/cmd/protoc-gen-go
	touch $@

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
	touch $@
