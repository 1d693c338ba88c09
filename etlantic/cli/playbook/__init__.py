"""What the commands of `etlantic playbook` do. They are imported only when one of them runs."""
