PYTHON ?= python$(shell cat .python-version)
BIN = .venv/bin
READY = .venv/.installed
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: reproduce test lint lab export outputs docs renderer weights

reproduce: $(READY)  ## every table and figure, from the sample set
	$(BIN)/saw reproduce

test: $(READY)  ## first compiles the default's kernels, so that both workers load the same code
	$(BIN)/python -c "import numpy, saw_nb; saw_nb.decompose(numpy.zeros((8, 8)))"
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python tools/notebooks.py check

lab: $(READY)  ## JupyterLab, on the tour
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab nbs/index.ipynb --ServerApp.root_dir=.

export: $(READY)  ## regenerate saw_nb/ from nbs/
	$(BIN)/python tools/notebooks.py export

outputs: $(READY)  ## rerun the notebooks and store what they show
	$(BIN)/python tools/notebooks.py run

docs: $(READY)  ## the site, in _site/; needs Quarto on PATH
	$(BIN)/python tools/website.py

renderer: $(READY)  ## adds the render extra, which not every system has
	$(INSTALL) --editable ".[render]"

RELEASE = d340960
ROOMS ?= 360
STEPS ?= 2000

weights: renderer  ## retrain the shipped model; see saw_nb/weights/README.md
	mkdir -p out/start
	git archive $(RELEASE):saw_nb/weights model.json weights.safetensors | tar -x -C out/start
	$(BIN)/saw render -o out/rooms --count $(ROOMS) $(if $(FURNITURE),--furniture "$(FURNITURE)")
	$(BIN)/saw train --model out/start --data "$(DATA)" --data "$(RELIT)" --rooms out/rooms \
		$(if $(TEXTURES),--textures "$(TEXTURES)") --steps $(STEPS) --seed 1 -o out/model
	$(BIN)/python -c "from saw_nb.models.shipping import ship; ship('out/model', 'saw_nb/weights')"

$(READY): settings.ini constraints.txt .python-version
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[dev,cluster]"
	touch $@
