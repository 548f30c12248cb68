"""Missing values, categorical features and wide sparse datasets."""
