"""Families of problems like those that people minimise, drawn at random, to train on.

A problem is put together from a few compiled kernels. Each kernel has a description: a dataclass
whose fields are its constants. Every one is at least 0, and is 0 at the optimum.

recipes       the families: which kernels each uses, and the ranges of their constants
draws         the random choices that the recipes share
kernels       from a description to a compiled objective
terms         a sum of one-variable terms of a warped, mixed and bent point
wells         many smooth wells, with no funnel
fits          fits of curves by least squares
wrappers      penalties, integer axes and changes of the value, around any of those three
"""

from pushopt.benchmarks.practical.recipes import SUITE

__all__ = ["SUITE"]
