"""Minimising a user's own function, with any algorithm.

A point has three forms. The user's function gets an *argument*: an array or a dict. The history and
the log hold a *row* of numbers. The algorithm moves in *search coordinates*, which leave out fixed
axes, take logarithms where asked, and are not yet rounded.

variables     Real, Integer and Choice
encoding      between the three forms, and the space that the algorithm searches
constraints   SciPy's forms, and how far a point is outside them
history       the evaluations so far, in bounded memory
log           the same on disk
task          what a user asks for, checked
stopping      when to stop before the budget is used
noise         the answer, when values are noisy
surrogate     extra points for problems with constraints or discrete variables
state         what to evaluate next, and what to do with the result
journal       recording a search, and bringing it back
results       SciPy's result
ask_tell      `AskTell`
calls         the function as it travels to workers
evaluators    calling the function: in turn, on workers, or on a whole batch
serving       the shortest way round the loop, for an unaided search
loop          the loop behind `minimize`
minimize      its arguments
problems      `problem`, which states the same for training and evaluating
external      a program as the function
watchdog      the process that kills those programs if pushopt dies
command       `pushopt minimize`
"""
