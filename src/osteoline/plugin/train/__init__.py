"""The widget that trains a model."""
