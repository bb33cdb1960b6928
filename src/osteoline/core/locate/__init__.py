"""Finding hands and their landmarks."""
