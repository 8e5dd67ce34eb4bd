"""Showing results to people.

sheets   a titled table, for the terminal, Markdown or LaTeX
tables   the sheets of a comparison, a run and a pool
"""
