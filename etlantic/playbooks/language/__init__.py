"""What a playbook says: its grammar, its model, its templates and its checker. Nothing here runs one."""
