"""Every setting, declared once with its default, limits and help text.

One declaration serves the flag, the TOML key, the Python keyword and the reference pages. Nothing
here imports numba or NumPy, so `--help` is quick.

declaration   how a setting is declared, and how a group of them is read and checked
values        readers for one value, as typed on a command line, in a file or in Python
functions     names of benchmark functions
supplied      users' own objects, given as they are or as `file.py:name`
operators     readers for the parts of a search, which are named or are users' own
starts        the optimisers, runs and programs that a search starts from
presets       named sets of defaults

The groups that commands are composed of:

language      what gives a program its meaning
swarm         how an optimiser's programs are run, and how one is read from a file
training      the problems that programs are trained or measured on
execution     where work is done, and where its result goes

What each command takes:

gp            `evolve` and `study`
specialists   `evolve --preset specialist`
qd            `qd`
experiments   `evaluate` and `hybrid`
analysis      `show`, `simplify`, `trace` and `explain`
report        `compare`, `plot` and `report`

And for editors:

keywords      the type of every keyword, generated from the declarations
signatures    puts the keywords into a call's signature and docstring
"""
