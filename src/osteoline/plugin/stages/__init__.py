"""The widgets that run the analysis, or one stage of it."""
