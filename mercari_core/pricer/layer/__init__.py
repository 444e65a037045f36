"""The engine that lays a seller's own sales over a market."""
