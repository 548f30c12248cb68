"""Scenes on how sums of trees are converted to class probabilities."""
