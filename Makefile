PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find app reports empirical kernels theory -type f -not -path '*/__pycache__/*' | sort)
# The install links each source file, so a new or removed file needs a new install.
INSTALLED := .venv/installed-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: audit findings test lint install

audit: install
	$(BIN)/priorcheck audit $(ARGS)

findings: audit
	cp priorcheck-report/findings.md docs/findings.md

test: install
	$(BIN)/pytest -n 2 $(ARGS)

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
