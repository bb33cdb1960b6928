"""The stages: each takes a radiograph and an analysis, and returns a fuller analysis."""
