"""A seller's stored sales and inventory, and what they earned."""
