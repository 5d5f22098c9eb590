PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Threads that spin while they wait would starve the tests beside them.
PYTEST := OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-rest lint docs site benchmark benchmark-scale gpu-check

demo: $(INSTALLED)
	$(BIN)/lpcli suite run quickstart.yaml
	@echo
	@echo "To put lpcli on your PATH, run:  source $(CURDIR)/.venv/bin/activate"

test: $(INSTALLED)
	$(PYTEST) -m "not slow and not needs_data"

test-rest: $(INSTALLED)
	$(PYTEST) -m "slow or needs_data"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(INSTALLED)
	$(BIN)/python -m docs.tables $(RUNS)
	$(BIN)/python -m docs.draw_pictures

site: $(INSTALLED)
	$(BIN)/mkdocs build --strict

benchmark: $(INSTALLED)
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[benchmark]'
	$(BIN)/python -m benchmarks.subgraphs
	$(BIN)/python -m benchmarks.sieg_step
	$(BIN)/python -m benchmarks.distant_pairs
	$(BIN)/python -m benchmarks.item_knn
	$(BIN)/python -m benchmarks.serving
	$(BIN)/python -m benchmarks.graff
	$(BIN)/python -m benchmarks.jobs --seeds 3
	$(BIN)/python -m benchmarks.large_report

benchmark-scale: $(INSTALLED)
	$(BIN)/python -m benchmarks.throughput
	$(BIN)/python -m benchmarks.scale prepare table3 hubs stream
	$(BIN)/python -m benchmarks.own_graph
	$(BIN)/python -m benchmarks.per_node
	$(BIN)/python -m benchmarks.events
	$(BIN)/python -m benchmarks.regret
	$(BIN)/python -m benchmarks.signs
	rm -rf build/0.2.0 && mkdir -p build/0.2.0 && git archive 6e4f669 | tar -x -C build/0.2.0
	$(BIN)/python -m benchmarks.waiting build/0.2.0

gpu-check: $(INSTALLED)
	$(BIN)/python -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch sees no CUDA GPU")'
	$(BIN)/pytest tests/models/test_contract.py tests/models/test_typed_models.py tests/execution/test_on_cuda.py -k cuda
	$(BIN)/python -m benchmarks.devices
	$(BIN)/python -m benchmarks.throughput --device cuda --scale 0.1 --pairs 40000
	$(BIN)/python -m benchmarks.scale table3 --device cuda

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("lpcli needs Python 3.11.4 or newer: make PYTHON=python3.12" if sys.version_info < (3, 11, 4) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
