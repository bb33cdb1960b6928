"""What trains the bundled hand model."""
