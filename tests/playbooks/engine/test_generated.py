import pytest

from etlantic import playbooks
from tests.playbooks.engine.generating import generated
from tests.playbooks.engine.reference import Reference, assert_agrees

pytestmark = pytest.mark.slow


def test_generated_playbooks_agree_with_the_reference(request, tmp_path, written):
    for seed in range(500 if request.config.getoption("long") else 12):
        print(f"seed {seed}")
        run = playbooks.run(written(playbook := generated(seed)), state=tmp_path / "state")
        assert_agrees(playbook, run, playbooks.events(run.id, state=tmp_path / "state"))


def test_the_generator_reaches_every_kind_of_event():
    references = [Reference(generated(seed)) for seed in range(100)]
    assert len({event[0] for reference in references for event in reference.events}) == 28
    assert 20 < sum(reference.status == "done" for reference in references) < 90
