PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/pushopt evolve --function F12 --dim 10 --swarm 1 --budget 1000 --seed 1 --out runs/f12 --resume
	$(BIN)/pushopt evaluate runs/f12 --functions F1,F9,F12 --dims 10,30,50 --budget 1000 --runs 25 \
		--seed 1 --out results.parquet --resume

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
