"""What compiled code is written with. Nothing here knows about Push or optimisation.

jit            the decorators
pipeline       a shorter way through numba's compiler
cache          kernels on disk
memory         records and tables, reached through one address
lanes          eight numbers at a time
trigonometry   sines and tangents without branches
random         a counter-based generator
"""
