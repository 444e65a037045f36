"""The pieces of the page My shop, and the shop that every page shares."""
