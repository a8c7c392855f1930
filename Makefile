PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test test-full test-java test-slow test-slurm bench network lint types format clean

run: $(READY)  ## the demo: generated scenes through all eight stages
	$(BIN)/capt run

test: $(READY)  ## the tests that need no Java, no browser and no download
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-full: test-slow test-java test-slurm  ## all the rest

test-java: $(READY)  ## METEOR, SPICE and the original tokenizer
	$(BIN)/pytest -m java

test-slow: $(READY)  ## pretrained models, the report in Chromium, packaging, the whole demo
	$(BIN)/pytest -m 'slow and not java' $(TESTS)

test-slurm: $(READY)  ## the demo through a private, real Slurm; needs root
	$$([ "$$(id -u)" = 0 ] || echo sudo) tests/e2e/slurm/cluster.sh $(BIN)/python tests/e2e/slurm/scenarios.py $(SCENARIOS)

bench: $(READY)  ## every stage's speed, beside plain PyTorch and the machine's limit
	$(BIN)/python benchmarks/speed.py $(BENCH)

network: $(READY)  ## trains the chart reader's network again: about 90 minutes of one core
	$(BIN)/python -m tools.plot_network

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not read setuptools' package-dir table, so it gets the installed layout as links.
types: $(READY)
	mkdir -p .cache/types/capt
	for part in cli stages artifacts core recipes; do ln -sfn ../../../$$part .cache/types/capt/$$part; done
	MYPYPATH=.cache/types $(BIN)/mypy --strict -p capt

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

clean:
	rm -rf .venv .cache build dist *.egg-info

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "capt needs Python 3.11 or later: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
