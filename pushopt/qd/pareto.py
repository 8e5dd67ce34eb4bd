"""NSGA-II's choice of survivors (Deb et al., 2002), for two objectives that are maximised."""

from bisect import bisect_left

import numpy as np


def fronts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each solution's front, 0 for those that nothing dominates.

    Solutions are taken in falling order of the first objective. Then a front dominates a solution
    only if the front's latest member does, so a binary search finds the first front that does not.
    """
    latest: list[tuple[float, float]] = []
    result = np.zeros(len(first), np.int64)
    order = np.lexsort((-second, -first))
    keys = zip((-second[order]).tolist(), (-first[order]).tolist(), strict=True)
    numbers = []
    for key in keys:
        front = bisect_left(latest, key)
        latest[front : front + 1] = [key]
        numbers.append(front)
    result[order] = numbers
    return result


def crowding(*objectives: np.ndarray) -> np.ndarray:
    """The crowding distance of each member of one front. It is infinite for the extremes."""
    room = np.zeros(len(objectives[0]))
    for values in objectives:
        order = np.argsort(values, kind="stable")
        if span := values[order[-1]] - values[order[0]]:
            room[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / span
            room[order[[0, -1]]] = np.inf
    return room


def survivors(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """The best `count`: whole fronts, and then the least crowded of the next."""
    front, room = fronts(first, second), np.zeros(len(first))
    if count < len(front):
        split = front == np.partition(front, count)[count]
        room[split] = crowding(first[split], second[split])
    return np.lexsort((-room, front))[:count]
