"""Put an optimiser into the package: ship.py NAME SOURCE NOTE. `pushopt list` shows the note."""

import sys
from dataclasses import replace

from pushopt.algorithms.sources import read_optimiser
from pushopt.settings.swarm import Reading
from pushopt.swarm.shipped import FOLDER

name, source, note = sys.argv[1:]
optimiser = read_optimiser(source, Reading())
replace(optimiser, provenance={"note": note} | optimiser.provenance).save(FOLDER / f"{name}.json")
