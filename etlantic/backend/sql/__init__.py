"""The SQL building that SQL engines share."""
