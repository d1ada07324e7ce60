# Each target first installs what it lacks. docs/development.md explains them.

BUILD ?= build
CMAKE_FLAGS ?= -DWEIR_WERROR=OFF
JOBS ?= $(shell nproc)
VENV := build/venv
CONFIGURE = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
PREFIX ?= /usr/local
PACKAGES := build/packages
CURRENT_LIBRARIES := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weir/current-libraries
# With these, builds that are equally deep in their source trees share objects through ccache.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

C_FILES = $(shell find src include tests bench -name '*.[ch]' -o -name '*.cc' | sort)
SHELL_FILES = .ci/run scripts/install scripts/hiredis-with-tls scripts/current-libraries tests/fuzz/run
PYTHON_SOURCES = scripts/bundle scripts/toolbox scripts/services scripts/kafka-tool scripts/flink-sql \
	scripts/check-layers bench/harness bench/compare bench/render bench/rivals/driver.py \
	tests/conformance/run tests/differential python/weir
# The tests that depend most on the versions of librdkafka and hiredis.
CLIENT_TESTS = $(wildcard $(patsubst %,tests/process/test_%.py,*kafka* redis_* offsets))
# Many tests wait for a server, so there are more of them at once than cores.
PYTEST = $(VENV)/bin/pytest --quiet --numprocesses $$(($(JOBS) * 2)) --dist worksteal
VARIANTS ?= all
# How far the static analyser follows each function. This is its own default.
ANALYSIS_STEPS ?= 225000
REFERENCE_PAGES = functions options
FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
SECONDS ?= 600

.PHONY: weir demo test differential bench docs lint lint-quick lint-tidy format clean configure-tests
.PHONY: test-threads fuzz installable install package deb portable test-packages soak
.NOTPARALLEL:

weir:
	@scripts/install build
	@$(CONFIGURE) >/dev/null
	@cmake --build $(BUILD) --target weir

demo: weir
	$(BUILD)/weir run --embedded-kafka examples/demo.sql

test: configure-tests $(VENV)/installed
	@scripts/install java redis browser
	@cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
	for variant in $(VARIANTS); do \
		tests/conformance/run --engine $(BUILD)/weir --variant $$variant || exit; done
	WEIR=$(BUILD)/weir $(PYTEST) $(PYTEST_FLAGS)

# For a build with -DWEIR_SANITIZE=thread: the tests in which threads share work.
test-threads: configure-tests $(VENV)/installed
	@cmake --build $(BUILD) --target weir weir_shared api_stream_process_test
	$(BUILD)/unit/api_stream_process_test
	WEIR=$(BUILD)/weir $(PYTEST) -m threads

installable: weir
	@cmake --build $(BUILD) --target weir_installable

install: installable
	cmake --install $(BUILD) --prefix '$(PREFIX)'

package: deb portable

deb: installable
	@scripts/install deb
	@rm -f $(PACKAGES)/*.deb
	cpack --config $(BUILD)/CPackConfig.cmake -B $(PACKAGES)

# The tarball and the wheel.
portable: $(VENV)/installed
	@scripts/install build portable
	@scripts/current-libraries '$(CURRENT_LIBRARIES)'
	@$(MAKE) --no-print-directory installable BUILD=build-portable CMAKE_FLAGS="$(CMAKE_FLAGS) \
		-DCMAKE_C_COMPILER_LAUNCHER=ccache '-DCMAKE_PREFIX_PATH=$(CURRENT_LIBRARIES)'"
	@rm -f $(PACKAGES)/*.tar.gz $(PACKAGES)/*.whl
	$(VENV)/bin/python scripts/bundle build-portable '$(CURRENT_LIBRARIES)' $(PACKAGES)

test-packages: package
	@scripts/install test test-packages java redis
	@rm -rf build/tarball && mkdir build/tarball
	tar --extract --file $(PACKAGES)/*.tar.gz --strip-components 1 --directory build/tarball
	WEIR=build/tarball/bin/weir BUILD=$(BUILD) CMAKE_FLAGS="$(CMAKE_FLAGS)" $(PYTEST) \
		tests/packages $(CLIENT_TESTS)

fuzz:
	@scripts/install build test fuzz
	@CC=clang CXX=clang++ cmake -S . -B build/libfuzzer -G Ninja --log-level=WARNING $(CMAKE_FLAGS) \
		-DCMAKE_BUILD_TYPE=Quick -DWEIR_TESTS=ON -DWEIR_FUZZ=ON -DWEIR_SANITIZE=address,undefined >/dev/null
	@cmake --build build/libfuzzer --target $(addprefix fuzz_,$(FUZZERS))
	tests/fuzz/run build/libfuzzer/fuzz $(SECONDS) $(FUZZERS)

differential: weir
	@scripts/install python
	tests/differential/run --engine $(BUILD)/weir $(ARGS)

bench: weir $(VENV)/installed
	@cmake --build $(BUILD) --target weir_shared bench_sensors bench_kafka_ceiling bench_kafka_latency
	bench/compare --engine $(BUILD)/weir $(ARGS)

soak: weir $(VENV)/installed
	@scripts/install java
	$(VENV)/bin/python tests/soak/run --engine $(BUILD)/weir $(ARGS)

docs: weir
	@mkdir -p docs/reference
	for page in $(REFERENCE_PAGES); do $(BUILD)/weir help $$page >docs/reference/$$page.md || exit; done

lint: lint-quick lint-tidy

lint-quick: $(VENV)/installed
	@scripts/install lint
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	scripts/check-layers
	shellcheck $(SHELL_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy $(PYTHON_SOURCES)

lint-tidy: configure-tests
	@scripts/install lint
	@echo clang-tidy; ls -S $(filter-out %.h,$(C_FILES)) | \
		xargs -n 1 -P $(JOBS) clang-tidy -p $(BUILD) --quiet --extra-arg=-fno-caret-diagnostics \
		$(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSIS_STEPS))

format: $(VENV)/installed
	@scripts/install lint
	@echo clang-format; clang-format -i $(C_FILES)
	$(VENV)/bin/ruff check --select I --fix
	$(VENV)/bin/ruff format

clean:
	rm -rf build build-portable

configure-tests:
	@scripts/install build test
	@$(CONFIGURE) -DWEIR_TESTS=ON >/dev/null

$(VENV)/installed: scripts/requirements.txt
	@scripts/install python
	@echo "Installing with pip into $(VENV): the packages of $<" >&2
	@python3 -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
