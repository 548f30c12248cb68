"""The programming assignment: its reference solution, and the checker that grades a student's."""

from .checker import check

__all__ = ["check"]
