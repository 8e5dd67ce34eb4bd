"""What the benchmarks share."""

import subprocess
import sys
import time

import psutil

from pushopt.report.sheets import Sheet, markdown

PUSHOPT = [sys.executable, "-m", "pushopt"]


def show(title, columns, rows, labels=1):
    print(markdown(Sheet(title, columns, rows, labels)), flush=True)


def seconds(function, repeats=3):
    """The shortest of a few timings."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
    return min(times)


def measure(words, **options):
    """The seconds and the peak resident megabytes of a command."""
    began, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(list(map(str, words)), **quiet, **options)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005 + (time.perf_counter() - began) / 1000)
    if process.returncode:
        raise SystemExit(f"failed: {words}")
    return time.perf_counter() - began, round(peak / 1e6)
