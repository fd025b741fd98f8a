PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find app reports empirical kernels theory -type f -not -path '*/__pycache__/*' | sort)
# The install links each source file, so a new or removed file needs a new install.
INSTALLED := .venv/installed-$(firstword $(shell echo $(SOURCES) | cksum))
COPY = mkdir "$$env/source" && git ls-files -co --exclude-standard | tar -cT - | tar -xC "$$env/source"

.PHONY: audit findings test engine oldest lint install

# The audit needs no extras, some of which are slow to reach a new Python.
audit: $(INSTALLED)
	$(BIN)/priorcheck audit $(ARGS)

findings: audit
	cp priorcheck-report/findings.md docs/findings.md

test: install
	$(BIN)/pytest -n 2 $(ARGS)

# The engine's tests and one paper on another interpreter:  make engine PYTHON=python3.15
engine:
	env=$$(mktemp -d) && trap 'rm -rf "$$env"' EXIT && $(COPY) && \
	$(PYTHON) -m venv "$$env/env" && \
	"$$env/env/bin/pip" install --quiet "$$env/source" pytest pytest-xdist && \
	"$$env/env/bin/pytest" --quiet -n 2 tests/empirical/engine tests/empirical/sweeps/test_changes.py $(ARGS) && \
	"$$env/env/bin/priorcheck" audit hand --out "$$env/report" && \
	grep -F '`hand.' docs/findings.md > "$$env/published" && \
	grep -F '`hand.' "$$env/report/findings.md" | diff "$$env/published" -

# A quick part of the tests, with each dependency at the lower bound that setup.cfg gives it.
QUICK := tests/app/test_claim_commands.py tests/app/test_landscape_command.py tests/kernels \
	tests/empirical/engine/test_prover.py tests/empirical/engine/test_reals.py \
	tests/empirical/engine/test_attack.py tests/empirical/landscapes tests/empirical/readers/test_images.py \
	tests/empirical/sweeps/test_changes.py tests/parity/test_search_kernels.py tests/reports tests/theory
oldest: install
	env=$$(mktemp -d) && trap 'rm -rf "$$env"' EXIT && $(COPY) && \
	$(BIN)/uv venv --quiet --python $(BIN)/python "$$env/env" && \
	$(BIN)/uv pip install --quiet --python "$$env/env" --resolution lowest-direct "$$env/source" 'pytest>=9' && \
	"$$env/env/bin/pytest" --quiet --disable-warnings $(QUICK) $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p priorcheck

install: $(INSTALLED) .venv/extras

PIP := $(BIN)/pip install --quiet --config-settings editable_mode=strict --editable
$(INSTALLED): setup.cfg pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) .
	rm -f .venv/installed-*
	touch $@

.venv/extras: setup.cfg | $(INSTALLED)
	$(PIP) '.[dev]'
	touch $@
