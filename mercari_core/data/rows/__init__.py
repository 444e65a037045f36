"""Which rows are sales, and what each one says."""
