"""The changes of a table that are still to be pushed. They commit with the table, and are sent afterwards."""
