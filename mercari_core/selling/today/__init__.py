"""What an item should fetch today, and the price to list it at."""
