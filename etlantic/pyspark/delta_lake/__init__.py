"""The format `delta` and `DeltaTable`, over the code of the Delta store."""
