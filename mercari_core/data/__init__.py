"""Files to Listings."""
