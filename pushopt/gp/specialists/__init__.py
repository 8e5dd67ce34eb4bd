"""`evolve --preset specialist`: an optimiser for one family of problems, in minutes.

A specialist is a program with a `Prior`, which says where to start and how to shape the first
steps. The search solves some instances to learn a prior, races the starting programs with it, and
then tunes and varies the winner. It needs no known minimum, since it only ever compares runs on the
same instance.

instances   the family's instances, for training or held back
solving     one run of any optimiser, as `minimize` makes it
priors      first priors, from the optima of solved instances and the curvature there
scoring     comparing many candidates on one instance, and racing them
tuning      one step of an evolution strategy on a candidate's literals and prior
search      the generations
rivals      finding the best baseline, on instances that were held back
verdict     how many evaluations each needs, as a table and in words
"""
