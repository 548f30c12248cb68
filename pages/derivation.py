"""From any loss to the split gain, in eight steps."""

from xgb_edu.ui.derivation.page import show_derivation

show_derivation()
