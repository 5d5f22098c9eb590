"""The runs folder: the store, its records, and the migration of older ones."""
