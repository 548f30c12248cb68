"""File readers and type inference: from the bytes of a table to a `Dataset`."""
