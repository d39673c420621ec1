"""Trains, exports and scores the models. The service never imports this package."""
