# Each target does its own set-up. Needs Python 3.11 to 3.14.
PYTHON ?= python3
OUT ?= out/worlds
BIN := .venv/bin
CONSTRAINTS := .venv/constraints.txt
INSPECT := .tools/inspect
SIMULATED := out/simulated.csv

# Paths reach the shell as variables, so spaces and quotes in them are safe.
export INPUT ITEMS OUT CONFIG

.PHONY: install build-worlds test test-slow test-flink test-inspect lint quality bench reference

# pip compiles no editable package. Where Python may not write bytecode, each process would then start a second later.
install: .venv/installed
	@$(BIN)/python -m compileall -q personaworlds pipeline schemas transforms

.venv/installed: pyproject.toml constraints.txt
	@mkdir -p .venv && $(PYTHON) scripts/platform_constraints.py > $(CONSTRAINTS)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint $(CONSTRAINTS) --editable .
	$(BIN)/python -m personaworlds.models.embedder
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint $(CONSTRAINTS) --editable '.[dev]'
	touch $@

$(SIMULATED): | .venv/installed
	$(BIN)/personaworlds simulate --users 150 --out $@

build-worlds: install $(if $(INPUT),,$(SIMULATED))
	@$(BIN)/personaworlds build "$${INPUT:-$(SIMULATED)}" --out "$$OUT" $(if $(ITEMS),--items "$$ITEMS") $(if $(CONFIG),--config "$$CONFIG")
	@$(BIN)/personaworlds report "$$OUT" --out "$${OUT%/}-report"

test: install .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not slow"

test-slow: install .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 -m slow

test-flink: install .venv/installed-dev
	scripts/test-clusters.sh

# Inspect AI needs an older fsspec than constraints.txt has, so it gets an environment of its own.
test-inspect:
	test -x $(INSPECT)/bin/pip || $(PYTHON) -m venv $(INSPECT)
	grep -v '^fsspec==' constraints.txt > $(INSPECT)/constraints.txt
	$(INSPECT)/bin/pip install --quiet --constraint $(INSPECT)/constraints.txt --editable '.[inspect]' filelock pytest
	rm -rf personaworlds.egg-info  # Left by pip. It would hide from Inspect that the package is installed.
	$(INSPECT)/bin/pytest tests/inspect

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

quality: .venv/installed-dev
	$(BIN)/python -m benchmarks.quality
	$(BIN)/python -m benchmarks.pii

bench: install
	$(BIN)/python -m benchmarks.speed $(CASES)

reference: .venv/installed
	$(BIN)/python -m scripts.reference docs
