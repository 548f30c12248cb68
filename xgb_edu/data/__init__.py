"""The `Dataset` record, the built-in datasets, and the encoding of columns as features."""
