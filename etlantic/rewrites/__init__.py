"""Plan-to-plan passes."""
