"""The stages of a program's text, which are the code between one `stage.next` and the next."""

from collections.abc import Sequence

NEXT = "stage.next"


def split(atoms: Sequence[str]) -> list[list[str]]:
    stages: list[list[str]] = [[]]
    for atom in atoms:
        if atom == NEXT:
            stages.append([])
        else:
            stages[-1].append(atom)
    return stages


def join(stages: list[list[str]]) -> list[str]:
    return [atom for stage in stages for atom in (NEXT, *stage)][1:]
