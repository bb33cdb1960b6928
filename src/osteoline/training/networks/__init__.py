"""The one network design, its training loop and its losses. Needs torch."""
