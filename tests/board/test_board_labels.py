"""What labels.sh recorded, read on the host."""
import pytest
from support import counts, values

pytestmark = pytest.mark.usefixtures("results")
SESSION = "--session-dir=labels"


def test_every_sample_has_the_given_label():
    assert values(SESSION, by="firmware") == {"2.1": counts(SESSION).total()}


def test_a_container_is_told_by_a_cgroup_of_version_1():
    assert values(SESSION, "label:process=calls", by="container").keys() == {f"{7:064}"}
    assert values(SESSION, "label:process=calls32", by="container").keys() == {""}
