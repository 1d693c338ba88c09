"""The interpreter of playbooks, and what it keeps in DBOS."""
