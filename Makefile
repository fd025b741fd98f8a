PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find app reports empirical kernels theory -type f -not -path '*/__pycache__/*' | sort)
# The install links each source file, so a new or removed file needs a new install.
INSTALLED := .venv/installed-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: audit findings test oldest lint install

audit: install
	$(BIN)/priorcheck audit $(ARGS)

findings: audit
	cp priorcheck-report/findings.md docs/findings.md

test: install
	$(BIN)/pytest -n 2 $(ARGS)

# A quick part of the tests, with each dependency at the lower bound that setup.cfg gives it.
QUICK := tests/app/test_claim_commands.py tests/app/test_landscape_command.py tests/kernels \
	tests/empirical/engine/test_prover.py tests/empirical/engine/test_reals.py \
	tests/empirical/engine/test_attack.py tests/empirical/landscapes tests/empirical/readers/test_images.py \
	tests/empirical/sweeps/test_changes.py tests/parity/test_search_kernels.py tests/reports tests/theory
oldest: install
	env=$$(mktemp -d) && trap 'rm -rf "$$env"' EXIT && \
	mkdir "$$env/source" && git ls-files -co --exclude-standard | tar -cT - | tar -xC "$$env/source" && \
	$(BIN)/uv venv --quiet --python $(BIN)/python "$$env/env" && \
	$(BIN)/uv pip install --quiet --python "$$env/env" --resolution lowest-direct "$$env/source" 'pytest>=9' && \
	"$$env/env/bin/pytest" --quiet --disable-warnings $(QUICK) $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p priorcheck

install: $(INSTALLED)

$(INSTALLED): setup.cfg pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]' --config-settings editable_mode=strict
	rm -f .venv/installed-*
	touch $@
