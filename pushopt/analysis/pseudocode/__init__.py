"""A program as assignments and formulas. `report.pseudocode` prints them.

Each instruction declares its stack effect and a formula. One move is followed through the program
with expressions on the stacks in place of values, once for each way that its branches can go.

vocabulary    the quantities and functions that formulas may use
expressions   formulas as graphs, with the constants worked out
stacks        a stack of expressions, on top of what earlier moves left
paths         one way through a program
flow          the formulas that reorder a stack, branch or loop
settling      what the stacks hold between moves, once a run is under way
statements    from paths to assignments, without dead code
naming        giving a name to each value that is long or is used twice
deriving      the whole of that, for each program and stage
"""
