"""Model folders: their files, and the methods that are built from them."""
