"""The public API: `train`, `from_xgboost` and the `Run` that they return."""
