# The everyday commands. CMake does the building.
#   make CMAKE_FLAGS=-DCORNU_CUDA=OFF    pass options to CMake
#   make SETUP=no                        never install packages

BUILD ?= build
PREFIX ?= /usr/local
SETUP ?= yes
# Debian's NumPy and pytest belong to the system's Python, whichever comes first in PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

setup = $(if $(filter yes,$(SETUP)),scripts/setup.sh $(1),true)
export CORNU_BUILD = $(abspath $(BUILD))

.PHONY: all imagej demo test bench lint docs dist install clean
.NOTPARALLEL:

all:
	@$(call setup,build)
	@$(if $(CMAKE_FLAGS),,test -f "$(BUILD)/build.ninja" ||) cmake -S . -B "$(BUILD)" -G Ninja \
		-DPython3_EXECUTABLE="$$(command -v $(PYTHON))" $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)"

# CMake looks again, as Java may only just have been installed.
imagej: all
	@$(call setup,imagej)
	@cmake "$(BUILD)" >/dev/null
	@cmake --build "$(BUILD)" --target imagej
	@echo "Copy $(BUILD)/Cornu_.jar to the plugins folder of ImageJ or Fiji."

demo: all
	@examples/demo.sh "$(BUILD)/cornu" "$(BUILD)/demo"

test: all
	@$(call setup,test)
	@if command -v javac >/dev/null; then $(MAKE) --no-print-directory --old-file=all imagej; fi
	ctest --test-dir "$(BUILD)" --output-on-failure --no-tests=error
	$(PYTHON) -m pytest

bench: all
	@$(call setup,bench)
	@$(if $(filter yes,$(SETUP)),PYTHON=$(PYTHON) scripts/peers.sh "$(BUILD)/peers")
	$(PYTHON) bench/run.py

lint: all imagej
	@$(call setup,lint)
	PYTHON=$(PYTHON) scripts/lint.sh

docs: all
	$(PYTHON) scripts/command_reference.py "$(BUILD)/cornu" docs/commands.md
	$(PYTHON) scripts/cnn_gallery.py "$(BUILD)/cornu" docs

dist:
	@$(call setup,build imagej windows)
	PYTHON=$(PYTHON) scripts/dist.sh $(CMAKE_FLAGS)

install: all
	DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)" --prefix "$(abspath $(PREFIX))"
	@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

clean:
	rm -rf "$(BUILD)"
