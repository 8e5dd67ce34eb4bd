"""Python that users supply: problems, algorithms, instructions and parts of a search.

loading        running the file or module that a user names
failures       one line for whatever goes wrong inside it
fingerprints   telling whether it has changed
"""
