"""Listings to numbers."""
