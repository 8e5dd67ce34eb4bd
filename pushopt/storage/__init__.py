"""Reading and writing files. Nothing here knows about Push or optimisation.

files          text, JSON, locks, and atomic replacement
parquet        tables that say what they are
spreadsheets   CSV that survives a spreadsheet
"""
