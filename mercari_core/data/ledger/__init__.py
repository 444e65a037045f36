"""A seller's export as money and stock: what the shop keeps of it."""
