"""A small shop's nightly jobs."""
