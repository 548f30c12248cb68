"""Scenes that compare AdaBoost, gradient boosting, XGBoost, LightGBM and CatBoost on one dataset."""
