"""What the benchmarks share."""

import time
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

from pushopt.report.layout import Table, markdown


def show(title, columns, rows, labels=1):
    print(markdown(Table(title, columns, rows, labels)), flush=True)


def seconds(function, repeats=3):
    """The shortest of a few timings."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
    return min(times)


class Measurement(NamedTuple):
    seconds: float
    megabytes: int  # The peak of the main process.
    last_word: str  # Of its output.


def measure(words, **options):
    with TemporaryFile("w+") as output:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, words)), stdout=output, stderr=output, **options)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002 + (time.perf_counter() - began) / 1000)
        elapsed = time.perf_counter() - began
        output.seek(0)
        text = output.read()
    if process.returncode:
        raise SystemExit(f"{words} failed: {text[-1000:]}")
    return Measurement(elapsed, round(peak / 1e6), text.split()[-1])
