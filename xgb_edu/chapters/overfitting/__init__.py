"""Overfitting, regularization, grow policies and pruning."""
