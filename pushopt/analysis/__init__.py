"""Finding out what an optimiser does. These return data; `report` shows it.

measuring     the problems that an optimiser is run on
pruning       removing code that provably changes no trajectory
simplifying   `simplify`
tracing       `trace`
moves         where each move of a recorded run started, and how far it went
explaining    `explain`
pseudocode    a program as assignments and formulas
"""
