"""An introduction to gradient boosting on a dataset of eight apartments."""
