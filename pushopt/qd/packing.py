"""Long arrays in a checkpoint's notes. As JSON's numbers they would be slow, and lack NaN."""

from base64 import b64decode, b64encode

import numpy as np


def packed(values: np.ndarray) -> str:
    return b64encode(values.astype("<f8").tobytes()).decode()


def unpacked(text: str) -> np.ndarray:
    return np.frombuffer(b64decode(text, validate=True), "<f8").astype(np.float64)
