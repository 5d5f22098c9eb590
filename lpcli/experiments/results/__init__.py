"""The runs folder: its records, and what can be done with a saved run."""
