"""Text that people copy from a page of results, or type, to listings."""
