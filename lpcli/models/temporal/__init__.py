"""The rivals that read when each link was made."""
