PYTHON ?= python3
BIN = .venv/bin
READY = .venv/.installed

.PHONY: reproduce test lint lab export outputs weights

reproduce: $(READY)  ## every table and figure, from the sample set
	$(BIN)/saw reproduce

test: $(READY)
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

ROOMS ?= 1900
SHORT ?= 400
LONG ?= 27000
REFINE ?= 3000
JOINT = $(BIN)/saw train --data "$(DATA)" --rooms out/rooms $(if $(TEXTURES),--textures "$(TEXTURES)")

weights: $(READY)  ## retrain the shipped model; see saw_nb/weights/README.md
	$(BIN)/saw render -o out/rooms --count $(ROOMS) $(if $(FURNITURE),--furniture "$(FURNITURE)")
	$(JOINT) --model joint --steps $(SHORT) -o out/teacher
	$(JOINT) --model joint --steps $(LONG) -o out/long
	$(JOINT) --model out/long --teacher out/teacher --steps $(REFINE) --learning-rate 5e-4 --seed 1 --keep 0.5 -o out/model

$(READY): settings.ini constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,render,cluster]"
	touch $@
