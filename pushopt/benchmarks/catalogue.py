"""The built-in suites. A new one needs a line here, and its names in `settings/functions.py`."""

from pushopt.benchmarks import bbob, cec2005_suite, generated, later_cec, many_affine, practical
from pushopt.benchmarks.suites import Suite
from pushopt.errors import InputError, quote, suggest

BUILT_IN = {
    "cec2005": cec2005_suite.SUITE,
    "generated": generated.SUITE,
    "practical": practical.SUITE,
    "bbob": bbob.SUITE,
    "ma-bbob": many_affine.SUITE,
    "cec2011": later_cec.CEC2011,
    "cec2017": later_cec.CEC2017,
}
SUITE_OF = {name: each for each in BUILT_IN.values() for name in each.functions}


def suite(name: str) -> Suite:
    """A built-in suite, from which to make single problems.

    Parameters
    ----------
    name : {"cec2005", "generated", "practical", "bbob", "ma-bbob", "cec2011", "cec2017"}

    Returns
    -------
    Suite

    Examples
    --------
    >>> bowl = pushopt.benchmarks.suite("generated").functions["bowl"](5, 1)
    >>> bowl.dim, bowl(bowl.optimum)
    (5, 0.0)
    """
    if (found := BUILT_IN.get(str(name).lower())) is None:
        raise InputError(f"unknown suite {quote(name)}; {suggest(str(name).lower(), BUILT_IN)}")
    return found
