"""Scores how well two sets of bolts can be told apart by their figures.

The classifier is a ridge logistic regression on the figures' ranks, fitted by Newton's method. The score is its
balanced accuracy in cross-validation, so chance is a half. A table has a row for each bolt and a column for each
figure.
"""

import numpy as np
from lines import Floats

_FOLDS = 5
_NEWTON_STEPS = 8
# Ranks run from -1 to 1. This factor gives them a standard deviation of about 1.
_RANK_SCALE = 1.7
# How many times the rows are shuffled to find what chance alone can score.
_SHUFFLES = 100


def _ranks(table: Floats) -> Floats:
    """Each value's rank in its column, from -1 to 1. NaN has the middle rank."""
    below = (table[:, None] > table).sum(1)
    above = (table[:, None] < table).sum(1)
    return (below - above) / len(table)


def _fit(inputs: Floats, labels: Floats) -> Floats:
    """The slopes of the regression. The two sets weigh the same, whatever their sizes."""
    weights = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean()))
    slopes = np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-inputs @ slopes))
        gradient = inputs.T @ (weights * (labels - chances)) - slopes
        curvature = inputs.T * (weights * chances * (1 - chances)) @ inputs + np.eye(len(slopes))
        slopes += np.linalg.solve(curvature, gradient)
    return slopes


def accuracy(table: Floats, first_count: int, repeats: int = 10) -> float:
    """How often a row is rightly sorted into the first `first_count` rows of a table, or into the rest."""
    second_count = len(table) - first_count
    labels = np.r_[np.zeros(first_count), np.ones(second_count)]
    inputs = np.c_[_RANK_SCALE * _ranks(table), np.ones(len(table))]
    random = np.random.default_rng(0)
    scores = []
    for _ in range(repeats):
        folds = np.r_[random.permutation(first_count), random.permutation(second_count)] % _FOLDS
        is_right = np.zeros(len(table))
        for fold in range(_FOLDS):
            is_held = folds == fold
            slopes = _fit(inputs[~is_held], labels[~is_held])
            is_right[is_held] = (inputs[is_held] @ slopes > 0) == labels[is_held]
        scores.append((is_right[:first_count].mean() + is_right[first_count:].mean()) / 2)
    return float(np.mean(scores))


def with_spread(table: Floats) -> Floats:
    """Adds a column for each figure's distance from its median, which catches bolts that are too alike."""
    return np.c_[table, np.abs(table - np.nanmedian(table, 0))]


def chance(table: Floats, first_count: int, random: np.random.Generator) -> float:
    """The accuracy that a table's shuffled rows pass one time in twenty."""
    scores = [accuracy(random.permutation(table), first_count, repeats=1) for _ in range(_SHUFFLES)]
    return float(np.percentile(scores, 95))
