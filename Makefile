PYTHON ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
# NLTK, which LlamaIndex uses, refuses hard-linked files.
INSTALL := $(BIN)/uv pip install --quiet --link-mode=copy
# Only `make test` runs these, which are slow or need a store or a converter.
HEAVY := tests/markdown/test_limits.py tests/markdown/test_pages.py \
	tests/adapters/test_stores.py tests/sync/test_faults.py
PYTEST := pytest -n 2 --dist worksteal $(addprefix --ignore=,$(HEAVY))
CORE := $(addprefix tests/,markdown plain stripping dedup packing corpus/test_files.py \
	test_chunk.py test_citations.py test_options.py test_preset.py test_sizing.py tokens/test_counts.py)
NEEDS_DATA = $(if $(DATA),,$(error Give a folder, as in: make $@ DATA=folder))
# The tests start many Pythons, and each would compile the frameworks anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-portable test-installed test-lowest test-newest dist wheel test-wheel lint docs notebooks fuzz changes bench bench-wheel bench-scale bench-sync bench-search bench-retrieval

# These two reach the demo as typed: neither make nor the shell expands a $ or a quote in them.
override FOLDER := $(value FOLDER)
override QUESTION := $(value QUESTION)
export FOLDER QUESTION

demo: .venv-demo/installed
	@.venv-demo/bin/python -m examples.demo --folder="$$FOLDER" --question="$$QUESTION"

test: lint
	$(BIN)/pytest -n 2 --dist worksteal --ignore tests/installed

test-quick: .venv-light/installed
	.venv-light/$(SCRIPTS)/$(PYTEST) $(CORE)

# What GitHub runs on each system. The tests' own files are UTF-8, which Windows does not assume.
test-portable: .venv-light/installed
	PYTHONUTF8=1 .venv-light/$(SCRIPTS)/$(PYTEST) $(CORE) tests/cli tests/search

# These build environments of their own.
test-installed: .venv/installed
	$(BIN)/pytest -n 2 tests/installed

# The oldest LlamaIndex does not ship o200k_base, and makes today's pydantic warn.
# markdown-it-py before 4.3 fails as the oracle for generated Markdown.
# The lowest tiktoken takes quadratic time over a million blanks.
test-lowest: .venv-lowest/installed
	PYTHONWARNINGS=ignore:::pydantic._internal._generate_schema \
	.venv-lowest/bin/$(PYTEST) $(CORE) tests/cli tests/search tests/adapters tests/passages tests/sync \
		-k 'not o200k and not test_generated_markdown and not run_of_blanks'

test-newest: .venv-newest/installed
	.venv-newest/bin/$(PYTEST) $(CORE) tests/cli tests/search --ignore=tests/cli/test_convert.py

# The source archive and the pure wheel.
dist: .venv-light/installed
	rm -rf dist
	.venv-light/$(SCRIPTS)/uv build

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

.venv-light/installed: pyproject.toml
	$(PYTHON) -m venv .venv-light
	.venv-light/$(SCRIPTS)/python -m pip install --quiet uv
	.venv-light/$(SCRIPTS)/uv pip install --quiet --link-mode=copy --python .venv-light --group test \
		--editable '.[langchain,llama-index,tiktoken,models,mcp,convert]' langchain openpyxl
	@touch $@

# Only what is named here is held to its floor, so LangChain's own packages are named too.
.venv-lowest/installed: .venv/installed Makefile
	$(PYTHON) -m venv --clear --without-pip .venv-lowest
	$(INSTALL) --python .venv-lowest --resolution lowest-direct --group test \
		--editable '.[langchain,llama-index,tiktoken,eval,mcp,convert]' \
		'langchain>=0.3' 'langchain-core>=0.3' 'openpyxl>=3.1'
	@touch $@

# Ray and onnxruntime, which `models`, `eval` and `convert` need, have no wheels for it yet.
# Release 1 of tokenizers has another API, and is tested only here.
.venv-newest/installed: .venv/installed Makefile
	rm -rf .venv-newest
	micromamba create -q -y -p "$(CURDIR)/.venv-newest" -c conda-forge python
	$(INSTALL) --python .venv-newest/bin/python --group test \
		--editable '.[langchain,llama-index,tiktoken,huggingface,mcp]' langchain 'tokenizers>=1'
	@touch $@
