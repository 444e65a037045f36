"""What several models read from a listing: tokens, brands, extras, tiers and sentiment."""
