import pytest

from tests import faults


@pytest.mark.parametrize("mode", ["inline", "inbox"])
@pytest.mark.parametrize("kind", faults.STORES)
def test_no_event_is_lost_or_doubled_under_faults(kind, mode):
    report = faults.run(kind, mode, events=1000, seed=1)
    assert faults.is_sound(report), report
    assert report["acknowledged"] > 950, report
