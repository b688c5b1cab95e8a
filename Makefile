# Each target sets up what it needs. $(PYTHON) only installs uv, which finds or downloads
# the Python release in .python-version.
PYTHON ?= python3
INTAKE_DATA ?= ../shared/data
BIN := .venv/bin
UV := .build/uv/bin/uv
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints constraints.txt
export UV_SYSTEM_CERTS := true

.PHONY: demo test lint chaos bench bench-gpu accuracy methods model reader constraints system

demo: .venv/.run
	$(BIN)/intake demo

test: system .venv/.develop
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: system .venv/.develop
	@$(BIN)/python -m tests.chaos $(ARGS)

bench: system .venv/.develop
	$(INSTALL) --compile-bytecode --group bench
	$(BIN)/python -m compileall -q intake
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.inputs
	$(BIN)/python -m benchmarks.service
	$(BIN)/python -m benchmarks.startup
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.features

# The gpu extra can't stand beside the cpu extra, so it has an environment of its own.
bench-gpu: $(UV)
	$(UV) venv --quiet --clear .build/gpu
	$(UV) pip install --quiet --python .build/gpu/bin/python --constraints constraints.txt \
		--compile-bytecode --editable '.[gpu]'
	.build/gpu/bin/python -m benchmarks.gpu $(ARGS)

accuracy: system .venv/.teacher
	$(BIN)/python -m benchmarks.accuracy $(ARGS)
	$(BIN)/python -m benchmarks.learning

methods: system .venv/.develop
	$(BIN)/python -m benchmarks.methods $(ARGS)

reader: system .venv/.teacher
	INTAKE_DATA=$(INTAKE_DATA) $(BIN)/python -m reader_training $(ARGS)

model: system .venv/.develop
	rm -rf .build/mail .build/labeller
	$(BIN)/python -m corpus mail .build/mail
	$(BIN)/python -m corpus streams $(INTAKE_DATA) .build
	$(BIN)/intake train $(INTAKE_DATA)/tobacco800 $(INTAKE_DATA)/rvl-cdip \
		.build/contracts .build/invoices .build/mail --from-scratch --out .build/labeller
	cp .build/labeller/* intake/models/labeller/

constraints: $(UV)
	$(UV) pip compile pyproject.toml --all-extras --group dev --group bench --group reader \
		--universal --python-version $$(cat .python-version) --no-header --no-annotate --quiet \
		--output-file constraints.txt $(ARGS)

system:
	@tools/install-system-packages

$(UV):
	$(PYTHON) -m venv .build/uv
	.build/uv/bin/pip install --quiet --constraint constraints.txt uv

.venv/.python: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	touch $@

.venv/.run: .venv/.python pyproject.toml constraints.txt
	$(INSTALL) --editable '.[cpu]'
	touch $@

.venv/.develop: .venv/.python pyproject.toml constraints.txt
	$(INSTALL) --compile-bytecode --editable '.[cpu,s3,train]' --group dev
	touch $@

# Only rapidocr's ONNX files are used. Its dependencies hold a second OpenCV.
.venv/.teacher: .venv/.develop
	$(INSTALL) --group reader
	$(INSTALL) --no-deps rapidocr==3.10.0
	touch $@
