"""Scoring held-out pairs, the metrics, and the search for missing links."""
