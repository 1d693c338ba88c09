"""A definition's ports as a DTCS contract."""

from __future__ import annotations

import re

from etlantic.errors import Code, EtlanticError
from etlantic.ir.definition import Definition
from etlantic.review.lineage import lineage_of
from etlantic.wire.entries import Json
from etlantic.wire.rules import encode_contract
from etlantic.wire.versions import SPECIFICATION


def export_contract(definition: Definition, version: str) -> Json:
    import dtcs

    inputs = {port.name: _identifier(port.name) for port in definition.inputs}
    # A contract's ports share one namespace, while a plan may call an output after an input.
    outputs = {
        port.name: _identifier(f"{port.name}_output" if port.name in inputs else port.name)
        for port in definition.outputs
    }
    rows = [entry for entry in lineage_of(definition) if entry["kind"] == "rows"]
    contract = {
        "dtcsVersion": SPECIFICATION,
        "id": _identifier(definition.name),
        "name": definition.name,
        "version": version,
        "inputs": [
            {"id": inputs[port.name], "schema": encode_contract(port.contract, port.terms)}
            | ({"optional": True} if port.is_optional else {})
            for port in definition.inputs
        ],
        "outputs": [
            {"id": outputs[port.name], "schema": encode_contract(port.schema, port.terms)}
            for port in definition.outputs
        ],
        "lineage": {
            "mappings": [
                {"output": outputs[entry["output"]], "inputs": [inputs[name] for name in entry["inputs"]]}
                for entry in rows
            ]
        },
    }
    if problems := [
        found["message"] for found in dtcs.validate(contract)["diagnostics"] if found["severity"] == "error"
    ]:
        raise EtlanticError(Code.BAD_CONTRACT, f"DTCS cannot state these ports as a contract: {problems[0]}.")
    return contract


def _identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", lambda char: f"u{ord(char[0]):04x}", name)
