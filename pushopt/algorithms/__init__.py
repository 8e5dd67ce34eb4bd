"""Whatever can be run on a problem: an evolved optimiser, a baseline, or a user's own search.

`evaluate`, `minimize`, ask and tell and the plots know only the protocol, `Algorithm`.

protocol         what every algorithm offers
evolved          the protocol for an evolved optimiser
objective        the `fun` that a search function is given
functions        the protocol for `search(fun, bounds, budget, rng)`, the form of baselines too
baselines        the methods to beat
scaling          making those blind to the units of x
calibration      making them blind to the units of f, and safe from penalties
gradients        SLSQP and L-BFGS-B
derivative_free  Nelder–Mead, BOBYQA and COBYQA
populations      differential evolution, from SciPy and minionpy, and dual annealing
strategies       CMA-ES from the `cma` package
sources          reading evolved optimisers from files and folders
loading          from whatever a user names to algorithms
"""
