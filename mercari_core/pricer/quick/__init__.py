"""The engine that trains in seconds: sparse networks, corrected by trees."""
