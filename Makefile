PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/pushopt evolve --preset general --functions F9,F12 --generations 5 --final-tries 0 --out runs/demo --resume
	$(BIN)/pushopt evaluate runs/demo g-cma-es --functions F1,F2,F3,F6,F9,F10,F12 --dim 10 --budget 1000 \
		--runs 15 --shifted --out runs/demo.parquet --resume
	$(BIN)/pushopt report runs/demo.parquet --out runs/demo.html --overwrite

test: .venv/installed
	$(BIN)/pytest -q -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
