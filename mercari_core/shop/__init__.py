"""A seller's lasting sales and stock, and what they earned."""
