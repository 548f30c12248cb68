"""Convert user input for the engine: argument parsing, the feature schema, fitting and the cost estimate."""
