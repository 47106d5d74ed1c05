# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: run test lint install install-test install-lint install-benchmark install-assets

run: install
	$(BIN)/nordrain serve

test: install-test
	$(BIN)/pytest

lint: install-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed
install-test install-lint install-benchmark install-assets: install-%: .venv/installed-%

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@ .venv/installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv
