PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The oldest release that pyproject.toml admits. Checkpoints are tested under it too.
OLDEST := transformers==5.17.0
QUICK := core data files kernel metrics models/test_regularized_rnn.py training/test_plan.py

.PHONY: demo quick test test-sanitized test-engines test-space lint space constraints

demo: $(VENV)/installed
	$(BIN)/hf-rnn train examples/reviews.csv --from sentiment --out runs/demo --overwrite
	$(BIN)/hf-rnn explain runs/demo "The battery died in a week and support never replied." \
		"A little pricey, but sturdy and wonderfully quiet." "It never fails and it is not noisy."

# The tests that train nothing large and start no server.
quick: $(VENV)/developed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal $(addprefix tests/,$(QUICK))

test: lint test-sanitized $(VENV)/oldest
	HF_RNN_OLDEST=$(abspath $(VENV)/oldest) OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

# The kernel under the address and undefined-behaviour sanitizers, as wide as this CPU allows.
test-sanitized: $(VENV)/developed
	gcc -O1 -g -shared -fPIC -march=native -Wno-psabi -fsanitize=address,undefined \
		-fno-sanitize-recover=all hf_rnn/kernel/forward.c -o $(VENV)/forward.so -lm
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 HF_RNN_TEST_KERNELS=$(abspath $(VENV)/forward.so) \
		$(BIN)/pytest -q -s tests/kernel -k sanitized

# Spark and Ray listen on the machine's own address, so they run where there is only loopback.
# Spark needs Java 17.
test-engines: $(VENV)/developed
	$(BIN)/pip install -q -c constraints.txt -e ".[engines]"
	unshare -rn sh -c 'ip link set lo up && $(BIN)/pytest -q -m engines tests/corpus'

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
