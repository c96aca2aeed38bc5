PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Two test processes on two cores are quickest when neither starts threads of its own.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test quick check bench

demo: .venv/.base
	$(BIN)/venire demo demo

test: .venv/.dev
	$(PYTEST)

quick: .venv/.dev
	$(PYTEST) -m "not slow"

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# VENIRE_DATA is the folder of public data; see docs/development.md.
VENIRE_DATA ?= ../shared/data
bench: .venv/.dev
	for name in start_speed alpha_speed verdict_rates request_rate commands_scale probes_scale audit_speed; do \
		$(BIN)/python benchmarks/$$name.py || exit; done
	for name in image_speed layout_accuracy; do \
		$(BIN)/python benchmarks/$$name.py $(VENIRE_DATA) || exit; done

.venv/.base: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --upgrade pip
	$(PIP) --editable .
	touch $@

.venv/.dev: .venv/.base
	$(PIP) --editable ".[dev,diffusion,gemini,judges,label-studio,ray,train]"
	touch $@
