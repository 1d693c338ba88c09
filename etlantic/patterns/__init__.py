"""Regular expressions and LIKE patterns: parsed once, then written out for each engine."""
