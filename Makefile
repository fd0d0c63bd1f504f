PYTHON ?= python3
BIN := .venv/bin
CHAPTERS := $(sort $(wildcard book/[0-9]*.ipynb))
# These would need the full encoder for many minutes, so the tests run them with a smaller one.
ENCODED := $(wildcard book/12-*.ipynb book/1[456]-*.ipynb)
# These give the same outputs with no data.
DATA_FREE := $(wildcard book/01-*.ipynb book/13-*.ipynb)
# One thread a process: two processes share the cores, and sums come out the same each time.
SERIAL := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
PYTEST := $(SERIAL) $(BIN)/pytest -q -n 2 --dist loadscope --no-loadscope-reorder --nbval-current-env
NO_DATA := CLTQ_DATA= CLTQ_CACHE=$(abspath _build/no-data)
# For `make versions`: uv's names for the two ends of our ranges, and what runs at each end.
VERSIONS := versions-lowest-direct versions-highest
VERSION_TOOLS = $(shell grep -E '^(hypothesis|odfpy|openpyxl|pytest|torch|uv|xlwt)==' tests/requirements.txt)
VERSION_TESTS := tests/tables tests/released tests/test_samples.py tests/test_model.py \
	tests/test_multilingual.py tests/test_storage.py tests/test_libraries.py

export PATH := $(abspath $(BIN)):$(PATH)
ifdef CLTQ_DATA
override CLTQ_DATA := $(abspath $(patsubst ~/%,$(HOME)/%,$(CLTQ_DATA)))
export CLTQ_DATA
endif

.PHONY: book test notebooks results benchmark scale versions $(VERSIONS)

book: .venv/.book
	rm -rf _build/html _build/.doctrees
	$(BIN)/jupyter-book build . --warningiserror --keep-going

# One of the tests makes the book, so that the other core is at work meanwhile.
test: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	if $(BIN)/python book/stored_data.py; then \
	$(PYTEST) --nbval $(filter-out $(ENCODED),$(CHAPTERS)) cltq tests; \
	else $(NO_DATA) $(PYTEST) --nbval $(DATA_FREE) cltq tests; fi

versions: $(VERSIONS)

# torch keeps its pin, since each other version of it is a download of gigabytes.
# The last line keeps the checkout off Python's path, so that the tests import the wheel.
$(VERSIONS): versions-%:
	$(PYTHON) -m venv --clear _build/$@
	_build/$@/bin/pip install -q --no-compile $(VERSION_TOOLS)
	_build/$@/bin/uv build -q --wheel --out-dir _build/$@
	echo torch > _build/$@/kept.txt
	_build/$@/bin/uv pip install --python _build/$@ --upgrade --resolution $* \
	--excludes _build/$@/kept.txt -r pyproject.toml --extra encoder _build/$@/cltq-*.whl
	PYTHONPATH= PYTHONSAFEPATH=1 CLTQ_DATA= CLTQ_CACHE=$(abspath _build/$@/cache) $(SERIAL) \
	_build/$@/bin/pytest -q $(VERSION_TESTS)

notebooks: .venv/.tests
	$(BIN)/python -c "import cltq; [cltq.datasets.load_task(code) for code in ('de', 'ja')]"
	$(SERIAL) $(BIN)/python book/store.py $(CHAPTERS:.ipynb=.py)

results: .venv/.rivals
results benchmark scale: .venv/.tests
	PYTHONPATH=book $(BIN)/python -m experiments $@ $(ARGS)

.venv/.book: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt -e .
	touch $@

.venv/.tests: tests/requirements.txt .venv/.book
	$(BIN)/pip install -q -r tests/requirements.txt
	touch $@

.venv/.rivals: book/experiments/requirements.txt .venv/.tests
	$(BIN)/pip install -q -r book/experiments/requirements.txt
	touch $@
