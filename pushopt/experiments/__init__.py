"""Putting optimisers to the test.

An experiment runs each optimiser several times in each cell: a function, a dimension and a budget.
Its results have a row for each run, and a comparison is made from those rows alone.

evaluation     `evaluate`
cells          the runs of one cell
scheduling     sharing runs between workers
origins        the flags that load an optimiser again
measures       COCO's targets and AOCC, for one run
results        files of results
resuming       which stored runs may be kept
imported       other tools' results
merging        several sources of results as one
comparison     `compare`
statistics     order statistics and ranks
significance   Wilcoxon tests, and the critical difference
averages       targets, AOCC and ranks over many cells
published      published tables
candidates     the programs that a pool may take
pools          `hybrid`
"""
