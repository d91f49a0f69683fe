# Each target makes the environment that it needs, from the pinned versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt

export DENO_NO_UPDATE_CHECK = 1

.PHONY: run test docs format pins

run: .venv/ready
	$(BIN)/inkdigit read src/inkdigit/assets/sample.jpg --annotate runs/sample
	$(BIN)/inkdigit table src/inkdigit/assets/sample-table.jpg
	$(BIN)/inkdigit train

test: .venv/ready-to-test programs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deno lint
	$(BIN)/deno fmt --check
	$(BIN)/mypy
	.ci/wheels
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Writes the reference pages again, from the code.
docs: .venv/ready-to-test
	$(BIN)/python docs/make_reference.py

format: .venv/ready-to-test
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/deno fmt

# Records the versions that are installed now. PyTorch's build (+cpu, +cu130) is left to the machine.
pins:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/ready: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[train,web]'
	touch $@

.venv/ready-to-test: .venv/ready
	$(INSTALL) --editable '.[train,web,cluster,dev]'
	touch $@

# Tests drive the page in a real browser, and open spreadsheets in LibreOffice. Set CHROMIUM to use
# a browser that is not on the path.
.PHONY: programs
programs:
	@missing=; \
	test -n "$$CHROMIUM" || command -v chromium >/dev/null || command -v google-chrome >/dev/null \
	|| missing=chromium; \
	command -v soffice >/dev/null || missing="$$missing libreoffice-calc-nogui"; \
	test -z "$$missing" \
	|| { sudo=$$(test $$(id -u) = 0 || echo sudo); $$sudo apt-get update -qq \
	     && $$sudo apt-get install -y -qq --no-install-recommends $$missing; } \
	|| { echo "Install $$missing, and run this again."; exit 1; }
