# Each target first installs what it needs into $(VENV).
PYTHON ?= python3
VENV ?= .venv
# Another requirement for pip, such as JAX=jax==0.10.2.
JAX ?=
# More arguments for pytest or the benchmarks, such as ARGS=--platform=gpu.
ARGS ?=

BIN = $(VENV)/bin

.PHONY: demo test test-heavy test-examples test-compile lint docs bench generated notebooks

demo: $(VENV)/has-demo
	$(BIN)/python examples/train_vit.py
	$(BIN)/python examples/grpo.py --small
	$(BIN)/python examples/complete_points.py

test: $(VENV)/has-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal $(ARGS)

test-heavy: $(VENV)/has-heavy
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m heavy $(ARGS)

# In an environment that has only what the README says that these examples need.
test-examples:
	$(PYTHON) -m venv --clear .venv-examples
	.venv-examples/bin/python -m pip install --quiet "pip>=25.1"
	.venv-examples/bin/python -m pip install --quiet . --group models
	for name in gpt2 t5 flax_attention equinox_points; do \
	  .venv-examples/bin/python examples/$$name.py || exit; \
	done

# In an environment of its own, since the CUDA plugin complains of a machine that has no GPU.
test-compile:
	$(MAKE) .venv-compile/has-compile VENV=.venv-compile
	JAX_PLATFORMS=cpu .venv-compile/bin/python -m pytest -q -m heavy tests/tools/test_compilers.py
	printf '%s\n' float32 bfloat16 int32 string | xargs -P 2 -n 1 \
	  .venv-compile/bin/tfops ops --check --compile --platform gpu --dtype

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site
	@echo "Open build/site/index.html"

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

generated: $(VENV)/has-lint
	$(BIN)/python -m scripts.generate

notebooks: $(VENV)/has-notebooks
	$(BIN)/python -m nbconvert --execute --inplace --ClearMetadataPreprocessor.enabled=True notebooks/*.ipynb

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable . --group $* $(JAX)
	touch $@
