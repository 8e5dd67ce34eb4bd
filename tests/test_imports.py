"""`lint-imports` checks the order of the folders. This checks single modules, in any folder."""

from graphlib import TopologicalSorter
from importlib import import_module
from types import FunctionType, ModuleType

import grimp  # The library that import-linter is built on.
from numba.core.dispatcher import Dispatcher

from pushopt.compiled.cache import CALLS_INTO, SourceCache


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("pushopt", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # A CycleError names any circle.
    assert order.index("pushopt.errors") < order.index("pushopt.cli")


def folders_reached(value, seen):
    """Those of the package's functions that compiled code names, however indirectly."""
    function = getattr(value, "py_func", value)
    if not isinstance(function, FunctionType) or function in seen:
        return set()
    seen.add(function)
    if not function.__module__.startswith("pushopt."):
        return set()
    names = function.__code__.co_names
    named = [function.__globals__.get(name) for name in names]
    modules = [
        each for each in named if isinstance(each, ModuleType) and "pushopt" in each.__name__
    ]
    named += [getattr(module, name, None) for module in modules for name in names]
    return {folder_of(function)}.union(*(folders_reached(each, seen) for each in named))


def folder_of(function):
    return "/".join(function.__module__.split(".")[1:-1])


def test_the_compile_cache_watches_every_folder_that_a_kernel_calls_into():
    names = grimp.build_graph("pushopt", cache_dir=None).modules - {"pushopt.__main__"}
    values = [value for name in names for value in vars(import_module(name)).values()]
    kernels = {it for it in values if isinstance(it, Dispatcher)}
    kernels = [it for it in kernels if isinstance(it._cache, SourceCache)]
    assert len(kernels) > 20
    for kernel in kernels:
        own = folder_of(kernel)
        assert folders_reached(kernel, set()) <= {own, "compiled", *CALLS_INTO.get(own, ())}, kernel
