"""Many listings: pricing an inventory, and what to do about each unsold item."""
