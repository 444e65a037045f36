"""The thorough engine: a fine-tuned text encoder, blended with the quick one (extra `deep`)."""
