"""How PushGP and quality-diversity search measure a program.

A program becomes an optimiser, which is run on *instances*: problems with their own scaling,
starting points and random streams. Programs that are compared share the same instances.

fitness   the training problems, sets of instances of them, and the fitness of a program there
scoring   scoring a population, and saving time on programs that behave alike
racing    scoring a population, and saving time on programs that start badly
search    what every search for optimisers does in the same way
sources   reading the programs that a search starts from
starts    the settings that those need, and which of them a search can use
tasks     what an optimiser that already exists is measured on
means     its mean on each of several problems, and how those are compared
"""
