"""What each DTCS profile requires, read from the registry."""

from __future__ import annotations

import json
from collections.abc import Set
from functools import cache
from typing import Any

PREFIX = "dtcs:profile/portable-"

# The registry's other actions are rewritten as a plan loads, so an engine has them when it has these.
LOADED_AS: dict[str, set[str]] = {
    "dtcs:select": {"dtcs:filter"},
    "dtcs:group": {"dtcs:aggregate"},
    "dtcs:unpivot": {"dtcs:explode", "dtcs:list", "dtcs:case_when"},
    "dtcs:pivot": {"dtcs:aggregate", "dtcs:case_when", "etlantic:max"},
    "dtcs:intersect": {"dtcs:join", "dtcs:distinct", "dtcs:window", "dtcs:row_number"},
    "dtcs:except": {"dtcs:join", "dtcs:distinct", "dtcs:window", "dtcs:row_number"},
    "dtcs:sample": {"dtcs:window", "dtcs:row_number", "dtcs:random", "etlantic:rand"},
    "dtcs:random_split": {"dtcs:window", "dtcs:row_number", "etlantic:row_draw"},
    "dtcs:repartition": set(),
    "dtcs:coalesce_partitions": set(),
    "dtcs:derive": {"dtcs:with_fields"},
    "dtcs:partition": {"dtcs:with_fields"},
    "dtcs:lowercase": {"dtcs:with_fields", "dtcs:lower"},
    "dtcs:uppercase": {"dtcs:with_fields", "dtcs:upper"},
    "dtcs:capitalize": {"dtcs:with_fields", "etlantic:capitalize"},
    "dtcs:hash_sha256": {"dtcs:with_fields", "etlantic:sha2"},
    **{
        f"dtcs:{verb}_nested_fields": {
            "dtcs:with_fields",
            "dtcs:field",
            "dtcs:object",
            "etlantic:with_field",
            "etlantic:drop_field",
        }
        for verb in ("with", "rename", "drop")
    },
}

# A profile is claimed only if all its public fixtures pass. These have one that depends on the reference runtime.
UNPROVEN: dict[str, str] = {
    f"{PREFIX}relational-extended/1": "its sampling fixture depends on the reference's private row encoding",
    f"{PREFIX}nondeterministic/1": "its fixture needs the reference's generator, which repeats one value on every row",
    f"{PREFIX}statistics/1": "its fixtures call aggregates row by row, against the registry's arity",
}


@cache
def registry() -> list[dict[str, Any]]:
    """Each action, function, operator and profile, with its definition's keys merged in."""
    import dtcs

    entries = (entry for entry in dtcs.registry_list() if entry.get("definition", "").startswith("{"))
    return [{**json.loads(entry["definition"]), **entry} for entry in entries]


@cache
def profile_requirements() -> dict[str, frozenset[str]]:
    profiles = {entry["id"]: entry for entry in registry() if entry["kind"] == "profile"}

    def required(name: str) -> frozenset[str]:
        profile = profiles[name]
        own = {
            item
            for key in ("requiredActions", "requiredOperators", "requiredFunctions")
            for item in profile.get(key, ())
        }
        own |= {entry["id"] for entry in registry() if entry.get("profile") == name}
        return frozenset(own).union(*(required(profile[key]) for key in ("extends", "supersedes") if key in profile))

    return {name: required(name) for name in profiles}


def with_loaded_actions(supported: Set[str]) -> set[str]:
    return {*supported, *(action for action, needs in LOADED_AS.items() if needs <= supported)}


def is_experimental(profile: str) -> bool:
    """The authoring profile treats all but the kernel and relational families as experimental."""
    return not profile.startswith((f"{PREFIX}relational/", f"{PREFIX}relational-kernel/"))
