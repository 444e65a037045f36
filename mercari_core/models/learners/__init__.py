"""The catalog's learners."""
