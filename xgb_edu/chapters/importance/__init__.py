"""Scenes on feature importance."""
