"""Preset point sets for the canvas."""

import numpy as np

from .points import AXIS_LENGTH, GRID_SIZE, Points

EMPTY_SHAPE = {"blank": "an empty canvas"}
REGRESSION_SHAPES = {
    "wave": "a wave",
    "steps": "steps",
    "slope": "a slope",
    "noise": "pure noise",
} | EMPTY_SHAPE
CLASSIFICATION_SHAPES = {
    "ring": "a ring: two classes",
    "diagonal": "a diagonal: two classes",
    "checks": "four squares: two classes",
    "clouds": "clouds: three classes",
    "spiral": "a spiral: three classes",
} | EMPTY_SHAPE


def generate_shape(name: str) -> Points:
    n_points = 0 if name in EMPTY_SHAPE else 60 if name in REGRESSION_SHAPES else 120
    rng = np.random.default_rng(0)
    t, labels = np.linspace(0, 1, n_points), np.zeros(n_points, int)
    x, y = rng.uniform(0.3, AXIS_LENGTH - 0.3, (2, n_points))
    noise = rng.normal(size=n_points) + 1j * rng.normal(size=n_points)
    if name in REGRESSION_SHAPES:
        x = 0.3 + 9.4 * t
        curves = {
            "wave": 5 + 3 * np.sin(x),
            "steps": np.select([x < 3, x < 7], [2, 8], 5),
            "slope": 1 + 0.8 * x,
        }
        y = curves.get(name, y) + 0.45 * noise.real
    elif name == "diagonal":
        labels = y > x
    elif name == "checks":
        labels = (x > 5) ^ (y > 5)
    else:
        labels = np.arange(n_points) % (2 if name == "ring" else 3)
        direction = np.exp(2j * np.pi * labels / 3)
        offset = {
            "ring": 3.7 * labels * np.exp(2j * np.pi * t) + (0.9 - 0.5 * labels) * noise,
            "clouds": 2.4 * direction + noise,
            "spiral": (0.6 + 4 * t) * direction * np.exp(4j * t) + 0.2 * noise,
        }[name]
        x, y = 5 + offset.real, 5 + offset.imag
    grid_coordinates = np.clip(np.column_stack([y, x]) / AXIS_LENGTH, 0, 1) * (GRID_SIZE - 1)
    return np.column_stack([labels, grid_coordinates.round()]).astype(int)
