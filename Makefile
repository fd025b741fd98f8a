PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find app reports empirical kernels theory -type f -not -path '*/__pycache__/*' | sort)
# The install links each source file, so a new or removed file needs a new install.
INSTALLED := .venv/installed-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: audit test lint benchmark install

audit: install
	$(BIN)/priorcheck audit $(ARGS)

test: install
	$(BIN)/pytest -n 2 $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p priorcheck

benchmark: install
	$(BIN)/python benchmarks/constants.py

install: $(INSTALLED)

$(INSTALLED): setup.cfg pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]' --config-settings editable_mode=strict
	rm -f .venv/installed-*
	touch $@
