"""What only the nets read."""
