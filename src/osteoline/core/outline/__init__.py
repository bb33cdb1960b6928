"""Outlining bones with shape models and snakes."""
