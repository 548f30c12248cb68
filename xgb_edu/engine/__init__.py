"""Gradient boosting as XGBoost does it.

Read the modules in this order: formulas, booster, grower, exact, scan. The others implement options.
"""
