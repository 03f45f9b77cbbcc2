"""scikit-learn's handwritten digits, each as a padded list of its inked points."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

FOR_TRAINING = 1500


def _points(image: np.ndarray) -> np.ndarray:
    """The row, column and darkness of each inked pixel."""
    rows, columns = np.nonzero(image)
    return np.float32([rows / 2 - 1.75, columns / 2 - 1.75, image[rows, columns] / 8]).T


@functools.cache
def _load() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.images))
    clouds = [*map(_points, digits.images[order])]
    lengths = np.int32([len(cloud) for cloud in clouds])
    points = [np.pad(cloud, [(0, lengths.max() - len(cloud)), (0, 0)]) for cloud in clouds]
    return np.stack(points), lengths, np.int32(digits.target[order])


def batches(epochs: int = 20, size: int = 50) -> Iterator[list[np.ndarray]]:
    """The points, their counts and the labels of the digits for training."""
    for start in [*range(0, FOR_TRAINING, size)] * epochs:
        yield [x[start : start + size] for x in _load()]


def report(model: Callable[..., Any]) -> None:
    points, lengths, labels = (x[FOR_TRAINING:] for x in _load())
    accuracy = np.mean(np.argmax(model(points, lengths), 1) == labels)
    print(f"Accuracy on held-out digits: {accuracy:.1%}")
