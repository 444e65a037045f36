"""Train several models on the same rows, and score them."""
