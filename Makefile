PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .uv/bin/uv)
BIN := .venv/bin

.PHONY: run test test-slow test-deployment bench lint setup

# Further flags go in ARGS: make run ARGS="--configfile my.yaml"
run: setup
	$(BIN)/snakemake --cores 8 $(ARGS)

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-slow: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow tests/workflow $(ARGS)

# Needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-deployment: setup
	UV=$(UV) $(BIN)/pytest -m deployment tests/workflow

bench: setup
	$(BIN)/python benchmarks/all.py $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: .venv/.synced

# --inexact keeps what was added by hand, such as a CPU build of torch.
.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --inexact --python $(PYTHON)
	touch $@

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv
