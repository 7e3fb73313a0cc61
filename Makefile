PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint install

run: .venv/runnable
	$(BIN)/inkbus web --standalone

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=.venv/types $(BIN)/mypy -p inkbus.disk -p inkbus.protocol -p inkbus.models -p inkbus.daemon -p inkbus.clients -p inkbus.cli

install: .venv/installed

.venv/runnable: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

# mypy does not follow setuptools' package-dir, so it finds the folders through a link named inkbus.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	mkdir -p .venv/types
	ln -sfn ../.. .venv/types/inkbus
	touch $@ .venv/runnable
