PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: demo test lint reference screenshots check-gpu install

demo: $(READY)
	$(BIN)/python -m spacy project run screening . --vars.review sample
	$(BIN)/python -m spacy project run all . --vars.dataset sample --vars.steps 200
	@echo
	@echo "To review the pipeline in your browser:"
	@echo "  $(BIN)/spacy-pu review training/sample/model-last assets/sample/corpus.txt"
	@echo "To screen the sample in your browser:"
	@echo "  $(BIN)/spacy-pu screen results/sample.review --seeds assets/sample/seeds.ris --add assets/sample/records.csv"

test: $(READY)
	$(BIN)/python scripts/install_browser.py $(if $(REQUIRE_BROWSER),--required)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup $(if $(REQUIRE_BROWSER),--require-browser)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: $(READY)
	$(BIN)/python -m scripts.reference

screenshots: $(READY)
	$(BIN)/python scripts/install_browser.py --required
	$(BIN)/python -m scripts.screenshots

check-gpu: $(READY)
	$(BIN)/python -m pip install --quiet --editable '.[gpu]'
	$(BIN)/python -m scripts.check_gpu

install: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python scripts/install_torch.py
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
