IS_SUPPORTED := -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))'
supported = $(shell for name in $(1); do $$name $(IS_SUPPORTED) 2>/dev/null && echo $$name && break; done)
require = $(if $(call supported,$(1)),,$(error rl-train needs Python 3.11 to 3.13. $(2)))

PYTHON ?= $(call supported,python3 python3.13 python3.12 python3.11 python)
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
PEERS := .venv-peers
CHECK_PYTHON = $(call require,$(PYTHON),Put one on PATH or name it with PYTHON=/path/to/python)
CHECK_VENV = $(if $(wildcard $(BIN)/python),$(call require,$(BIN)/python,Remove $(VENV) and try again))

.PHONY: run test test-full lint format docs learn suite soak bench tensorboard

run: $(READY)
	$(BIN)/rl-train algo=td3 env=FetchPush

test: lint
	$(BIN)/pytest -q -n auto

# Also every case of the suites that `make test` only samples.
test-full: lint
	$(BIN)/pytest -q -n auto --full

lint: $(READY)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(READY)-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: $(READY)
	$(BIN)/python scripts/settings_page.py

learn: $(READY)
	$(BIN)/pip install -q -c constraints.txt -e '.[tasks]'
	set -f; $(BIN)/python scripts/learn.py $(CHECKS)

suite:
	$(MAKE) learn CHECKS='suite_* --no-variants'

soak: $(READY)
	$(BIN)/python scripts/soak.py

bench: $(READY) $(PEERS)/.ready
	$(BIN)/python scripts/bench/throughput.py $(PEERS)/bin/python

tensorboard: $(READY)
	$(BIN)/tensorboard --logdir outputs --host 127.0.0.1

$(BIN)/pip:
	$(CHECK_PYTHON)$(PYTHON) -m venv $(VENV)

$(READY): pyproject.toml constraints.txt | $(BIN)/pip
	$(CHECK_VENV)$(BIN)/pip install -c constraints.txt -e .
	touch $@

$(READY)-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(CHECK_VENV)$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $(READY) $@

# The peers are for the benchmark alone, so they get an environment of their own.
$(PEERS)/.ready: constraints.txt
	$(CHECK_PYTHON)$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -c constraints.txt torch gymnasium-robotics \
		stable-baselines3==2.9.2 sb3-contrib sbx-rl==0.28.0 rsl-rl-lib==6.1.0 envpool
	touch $@
