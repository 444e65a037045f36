"""Cells to numbers, dates and labels."""
