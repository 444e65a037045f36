"""Photos to numbers."""
