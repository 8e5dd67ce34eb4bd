"""`lint-imports` checks the order of the folders. This checks single modules, in any folder."""

from graphlib import TopologicalSorter

import grimp  # The library that import-linter is built on.


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("pushopt", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # A CycleError names any circle.
    assert order.index("pushopt.errors") < order.index("pushopt.cli")
