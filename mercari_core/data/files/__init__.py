"""Bytes to cells, and tables back to bytes."""
