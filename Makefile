# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --disable-pip-version-check --constraint constraints.txt --editable
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get

.PHONY: run test lint redis-server
.PHONY: install install-test install-lint install-benchmark install-assets

run: install
	$(BIN)/nordrain serve

test: install-test redis-server
	$(BIN)/pytest

lint: install-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests start their own Redis. Without the program they skip, or fail if CI is set.
redis-server:
	@command -v redis-server >/dev/null \
	|| { $(APT) update && $(APT) install --yes --no-install-recommends redis-server; } \
	|| echo "Could not install redis-server. Put it on the PATH to run the tests of Redis."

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
