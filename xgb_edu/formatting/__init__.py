"""Numbers, names and formulas as text."""
