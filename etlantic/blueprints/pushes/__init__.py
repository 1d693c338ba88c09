"""Functions that send a table's changes to an API. `etlantic.stores.outbox` decides what goes when."""
