"""The widget that shows why a joint was marked."""
