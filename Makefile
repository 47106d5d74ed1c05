# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --disable-pip-version-check --constraint constraints.txt --editable
PROGRAMS := $(CURDIR)/.venv/programs
export PATH := $(PATH):$(PROGRAMS)/redis-server/bin:$(PROGRAMS)/docker-compose/bin
CONDA := micromamba create --yes --quiet --override-channels --channel conda-forge --prefix
# Only CI may ask for root. Elsewhere apt-get is tried as the user, and may fail.
APT := $(if $(filter 0,$(shell id -u)),,$(if $(CI),sudo)) env DEBIAN_FRONTEND=noninteractive apt-get

.PHONY: run test lint programs
.PHONY: install install-test install-lint install-benchmark install-assets

run: install
	$(BIN)/nordrain serve

test: install-test programs
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# What some tests run, and skip without. conda-forge's builds need no root and start no service.
programs:
	@for name in redis-server docker-compose; do \
	  command -v $$name || ! command -v micromamba >/dev/null || $(CONDA) "$(PROGRAMS)/$$name" $$name \
	  || echo "Could not install $$name from conda-forge."; \
	done
	@command -v redis-server >/dev/null \
	|| { $(APT) update && $(APT) install --yes --no-install-recommends redis-server; } \
	|| echo "Could not install redis-server. Put it on the PATH to run the tests of Redis."
	@command -v chromium-headless-shell >/dev/null || command -v chromium >/dev/null \
	|| { $(APT) update && $(APT) install --yes --no-install-recommends chromium-headless-shell; } \
	|| echo "Could not install Chromium. Put it on the PATH to run the tests of the map."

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
