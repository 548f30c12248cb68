"""One boosting round as one diagram, from the rows to their new predictions."""
