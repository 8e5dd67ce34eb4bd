"""Kills the programs that pushopt has started if pushopt itself dies, even by `kill -9`.

It runs as a script, in a process of its own. On standard input it is told of each process group
that starts (`+id`) and ends (`-id`). That input closes however its parent ends.
"""

import os
import signal
import sys
from contextlib import suppress


def kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def watch() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        kill_group(group)


if __name__ == "__main__":
    watch()
