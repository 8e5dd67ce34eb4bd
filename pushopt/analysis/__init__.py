"""Finding out what an optimiser does. These return data; `report` shows it.

subject       the optimiser in question, and what it is run on
pruning       removing what provably changes no trajectory
simplifying   `simplify`
tracing       `trace`
habits        what each move of a recorded run did
explaining    `explain`
"""
