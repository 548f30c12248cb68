"""Scenes on training options: sample weights, step limits, constraints and categorical features."""
