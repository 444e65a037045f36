"""The product's own model. Other packages use `model`, `storage` and `cache`, and no part."""
