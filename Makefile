# Each target installs what it lacks (tools/install.sh). docs/building.md describes them.

BUILD := build/release
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Ninja would run two jobs more than there are processors, which only costs memory.
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc)
export CTEST_PARALLEL_LEVEL ?= $(CMAKE_BUILD_PARALLEL_LEVEL)
SUITE ?= build/suite
PYTEST := python -m pytest --quiet --numprocesses $(CTEST_PARALLEL_LEVEL)
THREADED_TESTS := base_test drivers_cpu_test runtime_test analysis_test api_test
SANITIZED := tests/sanitizers/run.sh
SOURCES = $$(python tools/sources.py)

.PHONY: build configure demo test test-arm arm-loops test-libcxx test-sanitize stress lint format suite bench check-trained check-rockchip
.PHONY: test-threads test-clients check-providers
.PHONY: dist test-dist record-interface fuzz
# Packages are installed before CMake looks for them, and the builds run their own jobs.
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD)

needs-%:
	@tools/install.sh $*

configure: needs-build
	cmake --preset release >/dev/null

demo: configure
	cmake --build $(BUILD) --target triga_cli
	python examples/fashion/demo.py $(BUILD)/bin/triga build/demo

test: needs-test build
	ctest --test-dir $(BUILD) --output-on-failure
	$(PYTEST)

test-arm: needs-test needs-arm build
	cmake --preset aarch64 -DTRIGA_BUILD_TESTS=ON >/dev/null
	cmake --build build/aarch64 --target triga triga_cli triga_driver_rknn drivers_cpu_test
	$(PYTEST) tests/arm

arm-loops: needs-build needs-arm needs-mca
	cmake --preset aarch64 >/dev/null
	cmake --build build/aarch64 --target $(addprefix triga_kernels_,neon fp16 dotprod i8mm)
	python bench/arm_loops.py build/aarch64

test-libcxx: needs-libcxx build
	cmake --preset libcxx >/dev/null
	cmake --build build/libcxx
	$(BUILD)/bin/triga compile examples/fashion/fashion.onnx -o build/libcxx/fashion.triga
	build/libcxx/bin/triga bench build/libcxx/fashion.triga --runs 1

# With --capture=sys, a report that ends Python is not lost.
test-sanitize: needs-build needs-test
	cmake --preset sanitize -DTRIGA_BUILD_PYTHON=ON >/dev/null
	cmake --build build/sanitize
	$(SANITIZED) ctest --test-dir build/sanitize --output-on-failure
	TRIGA_BUILD_DIR=build/sanitize $(SANITIZED) --preload $(PYTEST) --capture=sys

test-threads: needs-build
	cmake --preset threads >/dev/null
	cmake --build build/threads --target $(THREADED_TESTS) triga_cli trigad triga_driver_example
	for test in $(THREADED_TESTS); do $(SANITIZED) build/threads/bin/$$test --gtest_brief=1 || exit; done
	for device in cpu example; do $(SANITIZED) build/threads/bin/triga conform $$device || exit; done

test-clients: needs-test build build/clients/installed | $(SUITE)/conv4.qdq.onnx
	PYTHONPATH=bench TRIGA_SUITE=$(SUITE) build/clients/bin/python -m pytest --quiet tests/clients

dist: needs-build needs-test needs-arm
	tools/distribute.sh native
	tools/distribute.sh aarch64

test-dist: dist
	python -m pytest --quiet tests/distribution

record-interface: needs-test build
	PYTHONPATH=tests:$(BUILD)/python python tests/compatibility/interface.py

stress: needs-test build
	TRIGA_STRESS=1 $(PYTEST) tests/isolation tests/python -k "killed_at_random or of_eight or stay_flat"
	$(BUILD)/bin/triga conform example --filter concurrency/ --rounds 100000

fuzz: needs-test needs-fuzz build
	cmake --preset fuzz >/dev/null
	cmake --build build/fuzz --target fuzz
	$(PYTEST) -p fuzz.seeds --seeds=build/fuzz/seeds -k "not (test_node_tests or test_bad_files or damaged)" \
	  tests/formats tests/passes tests/compiler/quantize/test_encodings.py
	python tests/fuzz/run.py $(FUZZ)

# clang-tidy reads headers that the build generates.
lint: needs-lint build
	clang-format-19 --dry-run --Werror $(SOURCES)
	python tools/layering.py
	ruff format --check --quiet
	ruff check --quiet
	mypy
	python tools/tidy.py --build $(BUILD)

format: needs-lint configure
	clang-format-19 -i $(SOURCES)
	ruff check --quiet --fix-only --select I
	ruff format --quiet

suite: $(SUITE)/unet.tflite

# Separate environments, because LiteRT's converter and onnx need different versions of one package.
build/exporter/installed: bench/requirements.txt
build/converters/installed: bench/requirements-converters.txt
build/clients/installed: tests/clients/requirements.txt
build/exporter/installed build/converters/installed build/clients/installed: | needs-test
	python -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $^
	touch $@

$(SUITE)/conv4.qdq.onnx: | build/exporter/installed
	build/exporter/bin/python bench/export.py $(SUITE)
	python bench/export_quantized.py $(SUITE)

$(SUITE)/unet.tflite: $(SUITE)/conv4.qdq.onnx | build/converters/installed
	build/converters/bin/python bench/export_peers.py $(SUITE)

bench: needs-test build suite
	python -m pip install --quiet --constraint tools/requirements.txt --requirement bench/requirements-peers.txt
	for mode in float "float --outside" int8 threads scaling lengths bridges startup arena; do python bench/run.py $$mode --suite $(SUITE) || exit; done
	$(BUILD)/bin/isolation_overhead
	$(BUILD)/bin/placement $(SUITE)/resnet50.onnx
	$(BUILD)/bin/pipelining

check-trained: needs-test build build/exporter/installed
	$(if $(and $(PICTURE),$(SOUND)),,$(error give PICTURE=a.jpg and SOUND=speech.wav))
	build/exporter/bin/python bench/export_trained.py build/trained --picture "$(PICTURE)" --sound "$(SOUND)"
	PYTHONPATH=$(BUILD)/python python bench/check_trained.py build/trained/*

check-rockchip: needs-test build
	$(if $(and $(MODELS),$(PICTURES)),,$(error give MODELS=folder and PICTURES=folder))
	python tools/check_rockchip.py "$(MODELS)" "$(PICTURES)"
	TRIGA_ROCKCHIP_RESULTS=build/rockchip $(PYTEST) -rP tests/drivers/rknn/test_whole_models.py

check-providers: needs-test build
	VIRTUAL_ENV=$(CURDIR)/.venv $(BUILD)/bin/triga conform qnn
