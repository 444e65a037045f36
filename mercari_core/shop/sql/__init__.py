"""The shop in SQL: one store, and what SQLite and PostgreSQL each do their own way."""
