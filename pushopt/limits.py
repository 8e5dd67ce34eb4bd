"""The largest inputs that are accepted. All are far above real use."""

POINTS = 10_000
STEPS = 10_000
DIMENSIONS = 10_000
SWARM = 100_000
POPULATION = 100_000
POOL = 1_000
RUNS = 100_000
ROUNDS = 10_000_000  # Generations, batches or tries.
REPEATS = 10_000
ROWS = 2_000_000  # Of one evaluation.
INCLUDES = 100  # Read for one parameter file.
CELLS = 100_000_000  # Of a grid.
RECORDED = 1_000_000  # The budget of a run whose every move is kept.
WORKERS = 1_024
BUDGET = 10**9
FILE_CHARACTERS = 50_000_000
INTEGER = 2**31 - 1
# The float32 maximum, to the last bit: OptoPsh programs take its sine and tangent.
FLOAT = 3.4028234663852886e38
