"""The release, as results name it."""

from importlib.metadata import version

VERSION = version("osteoline")
SOFTWARE = f"Osteoline {VERSION}"
