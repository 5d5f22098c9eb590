"""Boosted trees over features of a pair."""
