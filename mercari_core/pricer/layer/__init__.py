"""Adjusts a market model's prices with recent sales: the seller's own, or looked-up ones."""
