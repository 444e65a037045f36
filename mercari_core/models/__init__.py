"""Numbers to estimates."""
