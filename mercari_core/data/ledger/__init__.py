"""A seller's export as the two tables that a shop stores: entries and unsold items."""
