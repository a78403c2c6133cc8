PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
PEERS := .venv-peers

.PHONY: run test test-full lint format learn soak bench tensorboard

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

learn: $(READY)
	set -f; $(BIN)/python scripts/learn.py $(CHECKS)

soak: $(READY)
	$(BIN)/python scripts/soak.py

bench: $(READY) $(PEERS)/.ready
	$(BIN)/python scripts/bench/throughput.py $(PEERS)/bin/python

tensorboard: $(READY)
	$(BIN)/tensorboard --logdir outputs --host 127.0.0.1

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(READY): pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

$(READY)-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $(READY) $@

# The peers are for the benchmark alone, so they get an environment of their own.
$(PEERS)/.ready: constraints.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -c constraints.txt torch gymnasium-robotics \
		stable-baselines3==2.9.2 sb3-contrib sbx-rl==0.28.0
	touch $@
