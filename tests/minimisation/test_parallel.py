import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pushopt import Choice, Integer, minimize

BOX = [(-5, 5)] * 3
SETTINGS = {"budget": 42, "seed": 1}


def uneven(x):
    time.sleep(0.002 * (x[0] % 1))
    return float(x @ x)


@pytest.mark.parametrize("optimiser", ["general", "cma-es"])
def test_results_depend_on_the_batch_and_not_on_who_evaluates_it(optimiser):
    settings = SETTINGS | {"optimiser": optimiser}
    serial = minimize(uneven, BOX, batch=4, **settings)
    with ThreadPoolExecutor(3) as threads:
        for workers in 2, map, threads, threads.map:
            result = minimize(uneven, BOX, batch=4, workers=workers, **settings)
            np.testing.assert_array_equal(result.x_history, serial.x_history)
    at_once = minimize(
        lambda x: [uneven(row) for row in x], BOX, batch=4, vectorized=True, **settings
    )
    np.testing.assert_array_equal(at_once.x_history, serial.x_history)


def test_workers_are_other_processes_and_set_the_batch():
    result = minimize(lambda x: os.getpid(), BOX, workers=2, **SETTINGS)
    assert os.getpid() not in result.fun_history and result.nit == 21


def test_a_dask_client_is_a_map():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, dashboard_address=None) as client:
        result = minimize(lambda x: x @ x, BOX, workers=client.map, **SETTINGS)
        noisy = minimize(
            lambda x: time.perf_counter(), BOX, workers=client.map, noisy=True, budget=200
        )
    assert len(set(noisy.fun_history)) == 200
    assert result.fun == minimize(lambda x: x @ x, BOX, batch=8, **SETTINGS).fun


def test_a_vectorized_function_of_variables_gets_a_dict_of_arrays():
    variables = {"n": Integer(0, 99), "c": Choice(["a", "bb"])}
    result = minimize(
        lambda x: x["n"] + (x["c"] == "a"), variables, vectorized=True, batch=5, seed=1
    )
    assert result.x == {"n": 0, "c": "bb"}


@pytest.mark.parametrize("workers", [2, map])
def test_a_workers_exception_passes_through_and_the_rest_of_its_batch_is_logged(tmp_path, workers):
    first = minimize(uneven, BOX, batch=4, budget=4, seed=1).x_history

    def fragile(x):
        if (x == first[1]).all():
            raise KeyError("worn out")
        return uneven(x)

    with pytest.raises(KeyError, match="worn out"):
        minimize(fragile, BOX, workers=workers, batch=4, budget=4, seed=1, log="log.jsonl")
    assert len((tmp_path / "log.jsonl").read_text().splitlines()) == 1 + 3
