"""Where a job's accepted rows show their cursor. A rejected row's cursor may be as wrong as the rest of it."""

from __future__ import annotations

from etlantic.ir.definition import Definition, InputPort
from etlantic.review.lineage import lineage_of


def accepted_cursors(definition: Definition, port: InputPort, cursor: str) -> list[tuple[str, str]]:
    """Each output and column that is made of the cursor alone, in a job that has an output for rejected rows."""
    accepting = {output.name: output.relation.schema for output in definition.outputs if output.role != "invalid"}
    if len(accepting) == len(definition.outputs) or cursor not in port.source.schema.names:
        return []
    return [
        (entry["output"], entry["field"])
        for entry in lineage_of(definition)
        if entry["output"] in accepting
        and (entry["kind"] == "copy" or entry.get("field") == cursor)
        and entry["inputs"] == {port.name: [cursor]}
        and accepting[entry["output"]][entry["field"]].type == port.source.schema[cursor].type
    ]
