"""The widget that compares visits."""
