"""The typed plan: immutable expression and relation nodes, and the walks over them."""
