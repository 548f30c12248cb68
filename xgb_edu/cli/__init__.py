"""The `xgb-edu` command."""

from .commands import main

__all__ = ["main"]
