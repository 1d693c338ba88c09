"""The fixed parts of a plan document, and its requirements."""

from __future__ import annotations

from collections.abc import Collection

from etlantic.ir.relations import Drop, Filter, Project, Relabel, WithColumns
from etlantic.wire.expressions import BINARY, UNARY
from etlantic.wire.values import Json

PLAN_IDENTITY = "dtcs.transform-plan/2"
AUTHORING_PROFILE = "etlantic.transform/1"
BANNED_KEYS = ("$executable", "__repr__", "pyObject", "sqlText")
OPERATORS = frozenset([*UNARY, *BINARY, "dtcs:between", "dtcs:field", "dtcs:index", "dtcs:element_at"])

_KERNEL = {kind.action for kind in (Project, Filter, WithColumns, Relabel, Drop)}


def envelope(
    name: str,
    inputs: Json,
    parameters: Json,
    actions: list[Json],
    outputs: Json,
    dependencies: list[Json],
    calls: Collection[str],
) -> Json:
    used = {action["kind"]["action"] for action in actions}
    profile = f"dtcs:profile/portable-relational{'-kernel' if used <= _KERNEL else ''}/2"
    extensions = sorted(function for function in calls if not function.startswith("dtcs:"))
    return {
        "planIdentity": PLAN_IDENTITY,
        "profile": profile,
        "specificationVersion": "3.0.0",
        "registryVersions": {"actions": "3.0.0", "functions": "3.0.0", "operators": "1.0.0", "types": "1.0.0"},
        "transformation": name,
        "inputs": inputs,
        "parameters": parameters,
        "actions": actions,
        "outputs": outputs,
        "rules": [],
        "lineage": [],
        "errorMode": "fail",
        "requirements": {
            "planIdentity": PLAN_IDENTITY,
            "errorMode": "fail",
            "profiles": [profile],
            "actions": sorted(used),
            "operators": sorted(OPERATORS.intersection(calls)),
            "functions": sorted(set(calls) - OPERATORS),
            "dependencies": dependencies,
            "regexGrammar": "dtcs-regex/1",
            "formatGrammar": "dtcs-format/1",
            "unicodeVersion": "unicode-15.1",
            "timezoneData": "iana-2025b",
            "randomAlgorithm": "xorshift64star/1",
        },
        "extensions": {
            "etlantic:authoringProfile": AUTHORING_PROFILE,
            "etlantic:functions": [
                {"id": function, "version": "1", "status": "experimental"} for function in extensions
            ],
        },
    }
