"""The analysts' pages' parts."""
