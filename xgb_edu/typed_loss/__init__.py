"""A loss typed as a formula in the target `y` and the margin `m`. SymPy loads with the first formula."""

from .loss import TypedLoss, parse_loss
from .presets import PRESET_NOTES, PRESETS

__all__ = ["PRESETS", "PRESET_NOTES", "TypedLoss", "parse_loss"]
