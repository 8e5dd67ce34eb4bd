"""PushGP: evolving programs by selection and variation.

random_code      the instruction set, and random programs
variation        crossover and mutation
linear           the same for flat programs
scoring          scoring each behaviour once
racing           scoring only the promising programs in full
selection        tournaments and lexicase
simplification   making a program shorter and no worse
tuning           improving its constants
winner           choosing, simplifying and measuring the result of a search
loop             the generations
"""

from pushopt.gp.loop import evolve, study

__all__ = ["evolve", "study"]
