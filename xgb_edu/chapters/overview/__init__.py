"""Navigate a model of many trees."""
