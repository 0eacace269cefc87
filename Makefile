# Every target sets up the virtual environment that it needs.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo serve test lint stubs

demo: $(INSTALLED)
	$(BIN)/dmo demo

serve: $(INSTALLED)
	$(BIN)/dmo serve

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stubs: $(INSTALLED)
	$(BIN)/python scripts/generate_stubs.py
	cd clients/typescript && npm install
	$(BIN)/python clients/typescript/generate.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
