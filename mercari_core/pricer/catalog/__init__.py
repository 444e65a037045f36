"""A model of the catalog behind the pricer's door."""
