import pytest

from tests.conftest import require


@pytest.fixture(params=["duckdb", "delta", "postgres"])
def store(request, tmp_path):
    """The location of an empty store of each kind in turn."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    if request.param == "delta":
        require("deltalake")
        return f"delta:{tmp_path / 'lake 100%'}"
    return str(tmp_path / "warehouse.duckdb")
