PYTHON ?= python3
BIN := .venv/bin
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: setup demo test lint bench lock

setup: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q whiteboard scheduler committee agents storage
	touch $@

demo: setup
	$(BIN)/whiteboard demo

test: setup
	$(BIN)/pytest -q -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# The peers go in a folder of their own, where neither the product nor its tests can see them.
.venv/peers/installed: benchmarks/requirements.lock | setup
	$(BIN)/pip install --quiet --no-deps --require-hashes --upgrade --target .venv/peers -r $<
	touch $@

bench: setup .venv/peers/installed
	PYTHONPATH=.venv/peers $(BIN)/python -m benchmarks $(ONLY)

# Needs uv. The lock holds versions and hashes only, so it works with any mirror.
lock:
	$(COMPILE) pyproject.toml --group dev -o requirements.lock
	$(COMPILE) --group bench --constraint requirements.lock -o benchmarks/requirements.lock
