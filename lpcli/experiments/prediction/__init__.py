"""The search for missing links."""
