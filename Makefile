PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
READY := .venv/ready
LOWEST := .venv-lowest
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: all test test-lowest lint test-cluster bench docs lock

all: $(READY)
	$(BIN)/snakemake --cores $(CORES) --quiet rules host reason
	@$(BIN)/python -c 'import pathlib, duelbudget.api.front_page as page; \
		print("Done.", page.where_to_start(pathlib.Path("results")))'

test: $(READY)
	$(BIN)/python $(PYTEST) $(PYTEST_FLAGS)

test-lowest: $(LOWEST)/ready
	$(LOWEST)/bin/python $(PYTEST) $(PYTEST_FLAGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile workflow/rules
	$(BIN)/mypy
	$(BIN)/lint-imports

test-cluster: $(READY)
	tests/cluster/with_slurm.sh $(BIN)/python -m pytest tests/cluster/check_slurm.py

bench: $(READY)
	$(BIN)/python benchmarks/run.py $(ONLY)

docs: $(READY)
	$(BIN)/python tools/refresh_docs.py $(ONLY)

# Needs uv. Add UPGRADE=--upgrade to move every package to its newest version.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 $(UPGRADE) \
		--generate-hashes --no-header --no-annotate --quiet --output-file requirements.lock

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"duelbudget needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --require-hashes --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src
	touch $@

# The lowest version of each dependency that pyproject.toml allows.
$(LOWEST)/ready: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--compile-bytecode --editable ".[test]"
	touch $@
