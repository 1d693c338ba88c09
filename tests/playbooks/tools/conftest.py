import json
import uuid

import pytest

from etlantic.playbooks.keychain import Keychain
from etlantic.playbooks.language.loading import load
from etlantic.playbooks.performing import perform
from etlantic.playbooks.tool import Context


class Parts:
    """Results whose parts are all in the manifest itself."""

    def parts(self, manifest):
        return (part["data"] for part in manifest["parts"])


@pytest.fixture
def do(tmp_path):
    """Checks and performs one task, and gives its envelope. Keywords are the workload, and `data` is `input`."""

    def performed(task, *, keychain=(), key=None, data=None, **workload):
        content = {"keychain": list(keychain), "workload": workload, "workflow": [{"step": "only", "tool": task}]}
        (path := tmp_path / "playbook.yaml").write_text(json.dumps(content, ensure_ascii=False))
        playbook = load(path)
        context = Context(
            folder=tmp_path,
            key=key or uuid.uuid4().hex,
            keychain=Keychain(playbook.keychain, tmp_path),
            results=Parts(),
        )
        scope = {**workload, "workload": workload, "input": data}
        envelope = perform(playbook.steps["only"].tasks[0], scope, context).envelope()
        assert json.loads(json.dumps(envelope, allow_nan=False)) == envelope
        return envelope

    return performed
