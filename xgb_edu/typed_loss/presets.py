"""Preset loss formulas and their on-screen notes."""

_PRESET_DEFINITIONS = (
    (
        "Pseudo-Huber",
        "sqrt(1 + (y - m)^2) - 1",
        "Squared error for small misses and a straight line for large ones, so an outlier pulls only gently.",
    ),
    (
        "Poisson",
        "exp(m) - y*m",
        "For counts. The margin is the logarithm of the expected count, so the model follows ln y, not y.",
    ),
    (
        "Log-cosh",
        "log(cosh(y - m))",
        "Like pseudo-Huber, but h dies away faster: a far row has almost no weight.",
    ),
    (
        "Exponential",
        "exp(-y*m)",
        "AdaBoost's loss, meant for y = −1 or +1. The margin follows the sign of y, not its size.",
    ),
    ("Absolute error", "abs(y - m)", "It has a slope but no curvature, so Newton's step fails on it."),
)
PRESETS: dict[str, str] = {title: formula for title, formula, _ in _PRESET_DEFINITIONS}
PRESET_NOTES: dict[str, str] = {title: note for title, _, note in _PRESET_DEFINITIONS}
