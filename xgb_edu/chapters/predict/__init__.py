"""Explain one row's prediction with feature contributions."""
