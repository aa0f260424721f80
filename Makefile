PYTHON ?= python3
BIN := .venv/bin

.PHONY: quickstart test test-slow test-oracles lint benchmark

quickstart: .venv/.installed
	$(BIN)/jaxrl sweep configs/quickstart.yaml --out runs/quickstart

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

test-slow: .venv/.installed-dev
	$(BIN)/pytest -m slow

test-oracles: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[dev,oracles]'
	$(BIN)/pytest -m oracle

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/.installed
	$(MAKE) -C benchmarks PYTHON=$(PYTHON)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.installed
