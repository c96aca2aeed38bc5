PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
NEW_ENOUGH := 'import sys; sys.exit(sys.version_info < (3, 11) and "venire needs Python 3.11 or later: run make PYTHON=python3.11")'
# Two test processes on two cores are quickest when neither starts threads of its own.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 \
	--dist loadfile --no-loadscope-reorder
# The tests start many processes, and each would compile PyTorch and venire afresh.
unexport PYTHONDONTWRITEBYTECODE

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
BENCHMARKS := start_speed "image_speed $(VENIRE_DATA)" release_speed commands_scale alpha_speed \
	audit_speed audit_scaling request_rate site_load probes_scale text_items_scale "layout_accuracy $(VENIRE_DATA)" verdict_rates \
	"chart_probes $(VENIRE_DATA)" "cue_accuracy $(VENIRE_DATA)" "commands_scale --label-studio" \
	wait_speed diffusion_speed
bench: .venv/.dev
	@for run in $(BENCHMARKS); do \
		set -- $$run; echo "== $$run"; $(BIN)/python benchmarks/$$1.py $$2 || missed="$$missed $$1"; done; \
	test -z "$$missed" || { echo "Missed a target:$$missed"; exit 1; }

.venv/.base: pyproject.toml constraints.txt
	$(BIN)/python -c $(NEW_ENOUGH) 2>/dev/null || { $(PYTHON) -c $(NEW_ENOUGH) && $(PYTHON) -m venv --clear .venv; }
	$(PIP) --upgrade pip
	$(PIP) --editable .
	touch $@

.venv/.dev: .venv/.base
	$(PIP) --no-compile --editable ".[anthropic,dev,diffusion,gemini,heic,inspect,judges,label-studio,ocr,openai,ray,train,web]"
	touch $@
