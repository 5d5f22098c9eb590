"""Suites become a plan of runs; a session tunes, trains, scores and stores them."""
