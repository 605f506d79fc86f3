PYTHON ?= python3
BIN := .venv/bin
# NLTK, which LlamaIndex uses, refuses hard-linked files.
INSTALL := $(BIN)/uv pip install --quiet --link-mode=copy
# The floors of the two framework extras, and the tokenizers release that has another API.
OLDEST := langchain-text-splitters==0.3.0 langchain-core==0.3.0 'langchain<0.4' \
	llama-index-core==0.12.0 'tokenizers>=1'
NEEDS_DATA = $(if $(DATA),,$(error Give a folder, as in: make $@ DATA=folder))
# The tests start many Pythons, and each would compile the frameworks anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-installed test-oldest wheel test-wheel lint docs notebooks fuzz changes bench bench-wheel bench-scale bench-sync bench-search bench-retrieval

# These two reach the demo as typed: neither make nor the shell expands a $ or a quote in them.
override FOLDER := $(value FOLDER)
override QUESTION := $(value QUESTION)
export FOLDER QUESTION

demo: .venv-demo/installed
	@.venv-demo/bin/python -m examples.demo --folder="$$FOLDER" --question="$$QUESTION"

test: lint
	$(BIN)/pytest -n 2 --dist worksteal --ignore tests/installed

# These build environments of their own.
test-installed: .venv/installed
	$(BIN)/pytest -n 2 tests/installed

# The oldest LlamaIndex does not ship o200k_base, and the stores need newer frameworks.
test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest tests/adapters tests/passages tests/search tests/sync \
		tests/test_sizing.py tests/tokens/test_counts.py \
		--ignore tests/adapters/test_stores.py --ignore tests/sync/test_faults.py -k 'not o200k'

wheel: .venv/installed
	rm -f dist/*.whl
	HATCH_BUILD_HOOK_ENABLE_CUSTOM=1 $(BIN)/uv build --wheel --python $(BIN)/python

test-wheel: wheel
	$(BIN)/pytest -n 2 tests/wheel.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/installed
	$(BIN)/mkdocs build --strict --site-dir build/site

notebooks: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter-execute --inplace notebooks/*.ipynb

fuzz: .venv/installed
	$(INSTALL) --python .venv --group fuzz
	@mkdir -p build/fuzz
	$(BIN)/python -m tests.fuzz build/fuzz -artifact_prefix=build/ -max_total_time=$(or $(SECONDS),300)

changes: .venv/installed
	$(NEEDS_DATA)$(BIN)/python -m benchmarks.changes $(or $(COMMIT),HEAD) "$(DATA)" $(ARGS)

bench: .venv/installed build/tokenizers-1
	$(NEEDS_DATA)$(BIN)/python -m benchmarks.speed "$(DATA)" $(ARGS)
	PYTHONPATH=build/tokenizers-1 $(BIN)/python -m benchmarks.speed "$(DATA)" -p minilm
	$(BIN)/python -m benchmarks.growth "$(DATA)"
	$(BIN)/python -m benchmarks.any_text

bench-wheel: wheel build/tokenizers-1
	$(NEEDS_DATA)$(INSTALL) --python .venv --target build/compiled --reinstall --no-deps dist/*.whl
	PYTHONPATH=build/compiled $(BIN)/python -m benchmarks.speed "$(DATA)" $(ARGS)
	PYTHONPATH=build/compiled:build/tokenizers-1 $(BIN)/python -m benchmarks.speed "$(DATA)" -p minilm

bench-scale: .venv/installed
	$(BIN)/python -m benchmarks.scale $(if $(DATA),"$(DATA)")

bench-sync: .venv/installed
	$(BIN)/python -m benchmarks.sync $(if $(DATA),"$(DATA)") $(if $(QUESTIONS),"$(QUESTIONS)")

bench-search: .venv/installed
	$(NEEDS_DATA)$(BIN)/python -m benchmarks.search "$(DATA)" "$(QUESTIONS)"

bench-retrieval: .venv/installed
	$(NEEDS_DATA)$(BIN)/python -m benchmarks.retrieval "$(DATA)" $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(INSTALL) --python .venv --editable '.[all]' --group dev --group docs
	@touch $@

# Chroma brings onnxruntime, which runs the model.
.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install --quiet uv
	.venv-demo/bin/uv pip install --quiet --python .venv-demo --editable '.[langchain,huggingface]' langchain-chroma
	@touch $@

# Apart, since other packages in .venv need a release 0.x.
build/tokenizers-1: .venv/installed
	$(INSTALL) --python .venv --target $@ --reinstall --no-deps 'tokenizers>=1'
	@touch $@

.venv-oldest/installed: .venv/installed Makefile
	$(PYTHON) -m venv --without-pip .venv-oldest
	$(INSTALL) --python .venv-oldest --editable '.[tiktoken,huggingface]' pytest pytest-timeout hypothesis $(OLDEST)
	@touch $@
