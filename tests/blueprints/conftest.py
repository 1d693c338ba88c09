import pytest


@pytest.fixture(autouse=True)
def pages(tmp_path, monkeypatch):
    """The folder of kept pages, so that no test resumes another's fetch."""
    monkeypatch.setenv("ETLANTIC_PAGES", str(tmp_path / "pages"))
    return tmp_path / "pages"
