"""Price second-hand goods from real sales."""

__version__ = "0.1.0"
