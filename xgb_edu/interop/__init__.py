"""Interoperate with XGBoost: load and export its model files, generate scripts, and compare its trees with the engine's."""
