"""Name binding and typing, shared by the facade and the plan loader."""
