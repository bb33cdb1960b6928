"""Finding radiographs' files, and reading them."""
