"""Which market prices whatever has no model of its own, and how to make another."""
