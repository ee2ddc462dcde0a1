# The build folder is shared between clones, because SurrealDB takes minutes to compile.
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sitemend
export CARGO_TARGET_DIR ?= $(CACHE)/target
SITEMEND := $(CARGO_TARGET_DIR)/debug/sitemend
SCHEMAS := journey settings patch brief result scan runs apply history changes bisect restore prune memory memory-list \
	memory-forget memory-export memory-line memory-import memory-query init doctor import serve samples sample pr watch \
	hook mcp mcp-memory error

.PHONY: browser demo setup build test lint schemas corpus bench fuzz mutants release wheel

demo: setup browser
	deploy/demo.sh "$(SITEMEND)"

# `doctor` also fails for what the demo and the tests can do without, or report themselves.
browser: build
	"$(SITEMEND)" doctor --fetch-browser >/dev/null || true

setup:
	deploy/setup.sh

build:
	cargo build --workspace --locked

# The tests start Python thousands of times, and a version manager's shim would double the cost of each.
test:
	deploy/setup.sh --tests
	$(MAKE) browser
	deploy/install-buildx.sh
	deploy/install-firefox.sh
	deploy/install-playwright.sh
	PATH="$$(python3 -c 'import os, sys; print(os.path.dirname(sys.executable))'):$$PATH" \
		cargo test --workspace --locked --no-fail-fast

lint:
	.ci/lint

schemas: build
	mkdir -p docs/schemas
	for subject in $(SCHEMAS); do "$(SITEMEND)" schema $$subject > docs/schemas/$$subject.json || exit; done

corpus: setup build
	python3 tests/corpus/score.py --binary "$(SITEMEND)" --jobs 2

bench: setup build
	python3 tests/bench/repair.py "$(SITEMEND)"

fuzz:
	tests/fuzz/run.sh

mutants:
	tests/mutants/run.sh

release:
	cargo build --release --locked --package sitemend
	deploy/release.sh "$(CARGO_TARGET_DIR)/release/sitemend"

wheel:
	cargo build --release --locked --package sitemend
	python3 deploy/wheel.py "$(CARGO_TARGET_DIR)/release/sitemend" dist
