"""The widget for supported annotation."""
