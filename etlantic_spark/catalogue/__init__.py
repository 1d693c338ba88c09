"""Spark's catalogue as a store of tables."""
