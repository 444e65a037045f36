"""Past sales, which answer "what is like this?"."""
