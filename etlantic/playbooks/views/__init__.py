"""Pictures of playbooks and of their runs."""
