"""The `etlantic` command."""
