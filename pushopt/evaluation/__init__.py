"""Putting optimisers to the test, and to use.

baselines    the methods to beat
referee      one budget and one bounds rule for all of them
optopsh      the programs in OptoPsh's logs, pools and program files
sources      whatever a user names as an optimiser
results      a row for each run, as Parquet or CSV
experiment   `evaluate`
statistics   `compare`
pools        `hybrid`
"""
