"""scikit-learn's handwritten digits, each as a list of its inked points."""

import numpy as np
from sklearn.datasets import load_digits

Digits = tuple[list[np.ndarray], np.ndarray]


def _points(image: np.ndarray) -> np.ndarray:
    """The row, column and darkness of each inked pixel."""
    rows, columns = np.nonzero(image)
    return np.float32([rows / 2 - 1.75, columns / 2 - 1.75, image[rows, columns] / 8]).T


def load() -> tuple[Digits, Digits]:
    """The digits for training, of which a tenth have the label -1 for "unknown", and the rest."""
    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.images))
    clouds, labels = [*map(_points, digits.images[order])], np.int32(digits.target[order])
    labels[:1500:10] = -1
    return (clouds[:1500], labels[:1500]), (clouds[1500:], labels[1500:])
