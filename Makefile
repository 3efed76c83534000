# Each target installs what it lacks (tools/install.sh). docs/building.md describes them.

BUILD := build/release
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Ninja would run two jobs more than there are processors, which only costs memory.
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc)
export CTEST_PARALLEL_LEVEL ?= $(CMAKE_BUILD_PARALLEL_LEVEL)
SOURCES = $$(python tools/sources.py)

.PHONY: build configure demo test lint format

build: configure
	cmake --build $(BUILD)

configure:
	@tools/install.sh build
	cmake --preset release --log-level=WARNING >/dev/null

demo: configure
	cmake --build $(BUILD) --target triga_cli
	python examples/fashion/demo.py $(BUILD)/bin/triga build/demo

test: build
	@tools/install.sh test
	ctest --test-dir $(BUILD) --output-on-failure
	python -m pytest --quiet --numprocesses $(CTEST_PARALLEL_LEVEL)

# clang-tidy reads headers that the build generates.
lint: build
	@tools/install.sh lint
	clang-format-19 --dry-run --Werror $(SOURCES)
	python tools/layering.py
	ruff format --check --quiet
	ruff check --quiet
	mypy
	python tools/tidy.py --build $(BUILD)

format: configure
	@tools/install.sh lint
	clang-format-19 -i $(SOURCES)
	ruff check --quiet --fix-only --select I
	ruff format --quiet
