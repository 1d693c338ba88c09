"""The switch for every quick way that a plain one could stand in for."""

import os


def are_on() -> bool:
    return os.environ.get("ETLANTIC_REWRITES") != "off"
