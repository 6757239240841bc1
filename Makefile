PYTHON ?= python3
BIN := .venv/bin
IN_PARALLEL := -n auto --dist worksteal

.PHONY: run quick test check docs bench

run: .venv/installed
	@$(BIN)/outcome-bench run $(ARGS)

quick: .venv/installed
	$(BIN)/pytest -q -m "not (browser or docker or download)" $(IN_PARALLEL)

test: .venv/installed
	$(BIN)/pytest -q $(IN_PARALLEL)

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m tests.support.reference > docs/commands.md

bench: .venv/installed .venv/peers/installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv/peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --requirement $<
	@touch $@

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	@touch $@
