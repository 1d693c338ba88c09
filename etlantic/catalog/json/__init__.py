"""JSON in terms of text and list functions, for engines whose own parser reads it differently from Spark's."""
