"""Estimates to advice."""
