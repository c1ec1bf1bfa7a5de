PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark libraries

demo: .venv/product libraries
	$(BIN)/reportgen demo

test: .venv/development libraries
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# For the parts and the options: make benchmark OPTIONS=--help
benchmark: .venv/development libraries
	$(BIN)/python -m benchmarks $(PARTS) $(OPTIONS)

libraries: .venv/product
	@sh scripts/system-libraries.sh $(BIN)/python

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "reportgen needs Python 3.15 or newer. Try: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/development: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/product
