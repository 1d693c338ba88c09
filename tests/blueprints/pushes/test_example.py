import runpy
import sys
from pathlib import Path


def test_the_example_syncs_its_shop_and_pushes_the_changes(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["api_sync.py"])
    runpy.run_path(str(Path(__file__).parents[3] / "examples/api_sync.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        *(f"  the CRM gets the insert of order {id}" for id in (1, 2, 3)),
        "backfill: 3 pushed, 0 queued",
        "  the CRM gets the delete of order 3",
        "  the CRM gets the update of order 2",
        "  the CRM gets the insert of order 4",
        "incremental: 3 pushed, 0 queued",
        "incremental: 0 pushed, 0 queued",
        "The CRM has {1: '19.90', 2: '7.50', 4: '42.00'}",
    ]
