"""Choosing settings on validation scores, within a budget."""
