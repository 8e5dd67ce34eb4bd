"""Showing things to people.

sheets        a titled table, for the terminal, Markdown, LaTeX or HTML
tables        the sheets of a comparison, a batch and a pool
commands      the command that makes something again
programs      `show`, and a trace, as text
explanation   an explanation, in words
figures       `plot`
markup        pieces of an HTML page
page          `report`
"""
