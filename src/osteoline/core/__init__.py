"""The measuring engine: arrays in, records out."""
