"""Listings to tidy result tables."""
