"""Thresholds that rise gradually (Fontaine and Nikolaidis, 2023)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pushopt.errors import InputError
from pushopt.qd.packing import packed, unpacked


class Thresholds:
    """For each cell, the quality that counts as no improvement.

    All begin at the `floor`. If k solutions of a batch beat a cell's threshold, it rises by the
    share 1 − (1 − rate)^k of the way to their mean. So the order within a batch does not matter.
    """

    def __init__(self, cells: int, rate: float, floor: float | None) -> None:
        self._rate, self._floor = rate, floor
        self._heights = np.zeros(cells)  # Above the floor, so that unused cells take no memory.

    def gaps(self, cells: np.ndarray, quality: np.ndarray) -> np.ndarray:
        """How far each solution is above its cell's threshold."""
        return np.asarray(quality - (self._floor or 0.0) - self._heights[cells])

    def improvements(self, cells: np.ndarray, quality: np.ndarray) -> np.ndarray:
        """The `gaps` of a batch. Then the thresholds rise."""
        if not len(cells):
            return quality
        if self._floor is None:
            self._floor = float(quality.min())
        gaps = self.gaps(cells, quality)
        above = gaps > 0
        beaten, places, counts = np.unique(cells[above], return_inverse=True, return_counts=True)
        means = np.bincount(places, gaps[above]) / counts
        self._heights[beaten] += (1 - (1 - self._rate) ** counts) * means
        return gaps

    def state(self) -> dict[str, Any]:
        cells = np.flatnonzero(self._heights)
        return {
            "floor": self._floor,
            "cells": packed(cells),
            "heights": packed(self._heights[cells]),
        }

    def restored(self, state: Mapping[str, Any]) -> "Thresholds":
        floor = None if state["floor"] is None else float(state["floor"])
        twin = Thresholds(len(self._heights), self._rate, floor)
        heights = unpacked(state["heights"])
        if not np.isfinite([*heights, floor or 0]).all():
            raise InputError("expected finite thresholds")
        twin._heights[unpacked(state["cells"]).astype(np.int64)] = heights
        return twin
