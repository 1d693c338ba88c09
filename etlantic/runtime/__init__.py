"""Compiling for an engine, reading what the user passes, and running."""
