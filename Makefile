PYTHON ?= python3
BIN := .venv/bin
# The tests need only its data model, so pandas, LangChain and its other requirements stay out.
IBM_MODEL := ibm-watsonx-orchestrate-evaluation-framework==1.6.9

# The tests start hundreds of processes, and each would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: examples test lint contracts lock

examples: .venv/installed
	$(BIN)/xgr-suite run scenarios

test: .venv/installed
	$(BIN)/pytest -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

contracts: .venv/installed
	$(BIN)/python tools/compile_contracts.py

lock: .venv/installed
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--no-header pyproject.toml --output-file requirements.lock

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.lock uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements.lock -e .
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps $(IBM_MODEL)
	touch $@
