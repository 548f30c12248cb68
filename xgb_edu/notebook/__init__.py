"""Display a `Run` in Jupyter: DataFrames, figures, tree diagrams and the step player."""
