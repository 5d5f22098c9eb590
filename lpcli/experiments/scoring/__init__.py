"""Where scores meet the held-out pairs, and become metrics."""
