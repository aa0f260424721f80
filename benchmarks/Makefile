# The peers need virtual environments of their own. Ours is installed into each, so that both sides
# of a comparison run on the same JAX.
PYTHON ?= python3
PEERS := ../.peers

.PHONY: all connect_four solutions environments training transformer statistics footprint
.NOTPARALLEL:

all: environments training transformer statistics footprint

environments: $(PEERS)/environments/.installed
	$(PEERS)/environments/bin/python environments.py
	$(PEERS)/environments/bin/python routing_growth.py
	$(PEERS)/environments/bin/python smax.py

training: $(PEERS)/training/.installed
	$(PEERS)/training/bin/python training.py

statistics: $(PEERS)/statistics/.installed
	$(PEERS)/statistics/bin/python statistics_speed.py
	$(PEERS)/statistics/bin/python statistics_coverage.py

transformer:
	../.venv/bin/python transformer.py

footprint:
	../.venv/bin/python footprint.py

# Not part of `all`, as it trains for about 45 minutes on one core. POSITIONS names Pons's test files.
connect_four: $(PEERS)/connect_four/.installed
	cd .. && .venv/bin/python baselines/update.py connect_four
	$(PEERS)/connect_four/bin/python connect_four.py ../runs/connect_four --positions $(POSITIONS)

# Nor is this, which trains for about 45 minutes. FILES may name a folder of real instances.
solutions: $(PEERS)/solutions/.installed
	cd .. && .venv/bin/python baselines/update.py tsp combinatorial
	$(PEERS)/solutions/bin/python solutions.py $(if $(FILES),--files $(FILES))

PACKAGES_solutions := ortools 'pyvrp>=0.14'
PACKAGES_connect_four := bitbully open-spiel
PACKAGES_environments := dm-tree gymnax jaxmarl jumanji pgx xminigrid
PACKAGES_training := rejax gymnax==0.0.9 'pandas<3'
PACKAGES_statistics := rliable 'pandas<3'

$(PEERS)/%/.installed: ../pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable .. $(PACKAGES_$*)
	@touch $@
