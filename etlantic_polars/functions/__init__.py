"""One module of lowerings per family. Each has a `LOWERINGS` table."""
