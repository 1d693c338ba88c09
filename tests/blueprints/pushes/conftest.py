import pytest

from tests.blueprints.pushes.unruly import UnrulyShop
from tests.loads.conftest import store  # noqa: F401


@pytest.fixture
def shop(tmp_path, monkeypatch):
    # There is no TLS here, and reading the usual certificates would be a sixth of each run.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with UnrulyShop() as server:
        yield server
