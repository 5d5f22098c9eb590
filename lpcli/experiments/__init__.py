"""What to run: suites become a plan, which a session tunes and trains."""
