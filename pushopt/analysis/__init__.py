"""Finding out what an optimiser does. These return data; `report` shows it.

measuring     the problems that an optimiser is run on
pruning       removing code that provably changes no trajectory
simplifying   `simplify`
tracing       `trace`
makers        which program, stage and building block made each move of a recorded run
moves         where each of those moves started, and how far it went
parts         the programs, stages, statements and constants that can be taken away or changed
pricing       what each of those is worth
explaining    `explain`
pseudocode    a program as assignments and formulas
"""
