"""PushGP: evolving programs by selection and variation.

Each generation of programs is scored on fresh instances, and the better ones become the parents of
the next. `evolve` does a whole search, and `PushGP` does one a generation at a time. `Selection`
and `Variation` describe the functions that users can give to either.

launch           `evolve`
studies          `study`
stepping         `PushGP`
search           breeding and scoring the generations
generation       one generation's scores, and its tables
selection        tournaments, lexicase, and users' own selection
random_code      the instruction set, and random programs
variation        crossover and mutation of trees
linear           the same for flat programs
units            the parts of a flat program that belong together
stages           crossover and mutation of whole stages
genomes          choosing among trees, flat programs and users' own variation
simplification   making a program shorter and no worse
tuning           improving its constants and its code, under noise
pairs            measuring many small changes at once
literals         the numbers that tuning rescales
edits            the insertions and deletions that it tries
winner           choosing, simplifying and measuring the result of a search
specialists/     the search of `--preset specialist`, and its verdict
"""

from pushopt.gp.genomes import Variation
from pushopt.gp.launch import evolve
from pushopt.gp.selection import Selection
from pushopt.gp.stepping import PushGP
from pushopt.gp.studies import study

__all__ = ["PushGP", "Selection", "Variation", "evolve", "study"]
