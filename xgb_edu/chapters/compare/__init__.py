"""A comparison of the engine with XGBoost, which is an optional dependency and is imported only for training."""
