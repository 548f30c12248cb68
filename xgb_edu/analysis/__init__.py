"""Analyze a training run: its lesson, timeline, URL settings, SHAP values and what-if scenarios."""

from .lesson import Lesson, build_default_settings, train_lesson

__all__ = ["Lesson", "build_default_settings", "train_lesson"]
