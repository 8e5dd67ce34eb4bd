"""Putting optimisers to the test, and to use.

baselines    the methods to beat
referee      one budget and one bounds rule for all of them
shipped      the optimisers that come with the package
optopsh      the programs in OptoPsh's logs, pools and program files
sources      whatever a user names as an optimiser
results      a row for each run, as Parquet or CSV
cells        the runs of one optimiser on one function
experiment   `evaluate`
statistics   `compare`
tasks        what an existing optimiser is judged on
candidates   the programs that a pool may be built from
pools        `hybrid`
ledger       the evaluations of one minimisation, and their log
campaign     its box and its budget
asking       ask and tell
minimising   `minimize`
"""
