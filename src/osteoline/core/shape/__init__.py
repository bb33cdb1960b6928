"""Statistical shape models."""
