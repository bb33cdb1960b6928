"""Classifying contour points as eroded or intact."""
