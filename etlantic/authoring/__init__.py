"""Contracts, ports and the `transformation` decorator."""
