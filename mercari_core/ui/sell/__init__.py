"""The sellers' pages' parts."""
