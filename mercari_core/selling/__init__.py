"""JobQueue the model's estimates into advice for a seller."""
