"""The `osteoline` command."""
