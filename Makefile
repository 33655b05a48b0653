# The commands that a user types. Each sets up what it needs; CMake does the building.
BUILD ?= build
ISOKERN := $(BUILD)/bin/isokern
VENV := .deps/venv
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# With the extras installed, their Python runs the tests, so that those against PyTorch run too.
TEST_PYTHON = $(firstword $(wildcard .deps/extras/bin/python) $(VENV)/bin/python)

.PHONY: build install package wheel docs setup configure sweep test lint format extras bench fuzz python-tools clean

build: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target isokern

setup:
	@tools/setup/packages.sh build
	@tools/setup/cuda.sh >/dev/null

configure: setup
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DISOKERN_CUDA_ROOT="$$(tools/setup/cuda.sh)" >/dev/null

install: build
	cmake --install $(BUILD) --prefix $(PREFIX) --strip >/dev/null
	@cmake --install $(BUILD) --prefix $(PREFIX) --component cuda >/dev/null

package: build
	@tools/setup/packages.sh package
	cpack --config $(BUILD)/CPackConfig.cmake

wheel: python-tools
	$(VENV)/bin/python -m pip wheel --quiet --no-deps --wheel-dir $(BUILD)/packages .

docs: build python-tools
	$(VENV)/bin/python tools/dev/docs/corpus_page.py >docs/corpus.md
	$(VENV)/bin/python tools/dev/docs/figures.py $(ISOKERN)

python-tools: setup
	@tools/setup/venv.sh

sweep: build
	@tools/setup/first_sweep.sh $(ISOKERN) $(ARGS)

# Files go to the workers in their own order: tests/corpus takes longest, and so must not start last.
test: configure python-tools
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error --progress
	ISOKERN=$(abspath $(ISOKERN)) $(TEST_PYTHON) -m pytest tests --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: configure python-tools
	@tools/setup/packages.sh lint
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	tools/setup/format_rust.sh --check
	$(VENV)/bin/python tools/setup/lint_cpp.py $(BUILD)

format: python-tools
	@tools/setup/packages.sh lint
	$(VENV)/bin/ruff format
	tools/setup/format_rust.sh
	$(VENV)/bin/python tools/setup/lint_cpp.py --format

extras: setup
	$(if $(ONLY),,tools/setup/extras.sh)
	@for language in $(or $(ONLY),tilelang cute helion rust cutlass); do tools/setup/language.sh $$language || exit; done

bench: build python-tools
	$(TEST_PYTHON) tools/dev/bench/runner.py --isokern $(ISOKERN)
	$(VENV)/bin/python tools/dev/bench/compare.py --isokern $(ISOKERN)

fuzz: setup
	@tools/setup/packages.sh fuzz
	tools/setup/fuzz.sh $(BUILD)-fuzz $(or $(SECONDS),60)

clean:
	rm -rf $(BUILD) $(BUILD)-fuzz build-wheel
