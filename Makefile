# Every target sets up the virtual environment that it needs.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo serve test lint stubs

demo: $(INSTALLED)
	$(BIN)/dmo demo

serve: $(INSTALLED)
	$(BIN)/dmo serve

# The kernels are compiled first, or every process of the tests would do it at once.
test: $(INSTALLED)
	$(BIN)/python -c "from dmo_service.engine.registry import *; OPTIMIZERS.load_all(); PREDICTORS.load_all()"
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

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
