"""The catalog of models to compare."""
