"""`python -m tests.wire.test_diagnostics_page` rewrites docs/diagnostics.md from the codes."""

from itertools import groupby

from etlantic.errors import Code
from tests.wire.documents import ROOT

PAGE = ROOT / "docs" / "diagnostics.md"
INTRODUCTION = """# Diagnostics

Every expected failure is an `et.EtlanticError`. It has a `code`, the `dtcs_id` of the matching DTCS diagnostic, a
`message`, the `path` of the expression or action and, for authored code, the `file` and `line`. It holds no row or
parameter values. An engine's own message may, so that is shown only when `ETLANTIC_DEBUG=1` is set.
"""
HEADINGS = {
    "1": "Writing a transformation",
    "2": "Saved plans",
    "3": "Engines",
    "4": "What a run is given",
    "5": "A row fails while the plan runs",
    "6": "Tables, stores and blueprints",
    "7": "Playbooks",
}


def page():
    lines = [INTRODUCTION]
    for digit, codes in groupby(sorted(Code), lambda code: code.value[-3]):
        lines += [f"## {HEADINGS[digit]}\n", "| Code | Cause | Remedy | DTCS diagnostic |", "|---|---|---|---|"]
        for code in codes:
            cells = f"`{code.value}`", code.cause, code.remedy, f"`{code.dtcs_id}`"
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        lines.append("")
    return "\n".join(lines)


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), __doc__


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
