"""What a run did. It names no parameter value, and a URI appears without its credentials."""

from __future__ import annotations

import json

import attrs

_RETRY = {
    "deterministic": "a retry on the same inputs gives the same result",
    "run-stable": "a retry may differ: the plan reads the run's clock or id",
    "nondeterministic": "a retry may differ: the plan draws random values, or picks rows in no fixed order",
}


@attrs.frozen
class OutputReport:
    role: str
    # None for an output that was not computed to its end.
    rows: int | None
    path: str | None


@attrs.frozen
class Report:
    transformation: str
    fingerprint: str
    engine: str
    engine_version: str
    etlantic_version: str
    started: str
    seconds: float
    determinism: str
    outputs: dict[str, OutputReport]

    def to_json(self) -> str:
        return json.dumps(
            attrs.asdict(self) | {"retry_gives_same_result": self.determinism == "deterministic"}, indent=2
        )

    def to_text(self) -> str:
        lines = [f"{self.transformation} ran on {self.engine} {self.engine_version} in {self.seconds:.2f} s"]
        for name, output in self.outputs.items():
            rows = "" if output.rows is None else f"{output.rows:,} row{'' if output.rows == 1 else 's'}, "
            lines.append(
                f"  {name} ({output.role}): {rows}{f'written to {output.path}' if output.path else 'not written'}"
            )
        return "\n".join([*lines, f"  plan {self.fingerprint}", f"  {_RETRY[self.determinism]}"])
