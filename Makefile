PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The oldest release that pyproject.toml admits. Checkpoints are tested under it too.
OLDEST := transformers==5.17.0

.PHONY: demo test test-space lint space constraints

demo: $(VENV)/installed
	$(BIN)/hf-rnn train examples/reviews.csv --from sentiment --out runs/demo --overwrite
	$(BIN)/hf-rnn explain runs/demo "The battery died in a week and support never replied." \
		"A little pricey, but sturdy and wonderfully quiet." "It never fails and it is not noisy."

test: lint $(VENV)/oldest
	HF_RNN_OLDEST=$(abspath $(VENV)/oldest) OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

# This installs the Space's own requirements in a new environment.
test-space: $(VENV)/developed
	HF_RNN_SPACE_INSTALL=1 CI=true $(BIN)/pytest -q tests/shipping/test_space.py

lint: $(VENV)/developed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

space: $(VENV)/developed
	$(BIN)/python space/app.py $(if $(MODEL),--model "$(MODEL)")

constraints: $(VENV)/developed
	$(BIN)/pip freeze --exclude-editable | grep == | sed 's/+cpu$$//' > constraints.txt

$(VENV)/installed: pyproject.toml constraints.txt $(wildcard hf_rnn/kernel/*.[ch])
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt torch
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/developed: $(VENV)/installed
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@

$(VENV)/oldest: $(VENV)/installed
	$(BIN)/pip install -q --upgrade --target $@ $(OLDEST)
	touch $@
