"""What the catalog's models read, as steps whose fitted state is plain data."""
