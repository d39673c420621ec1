import pytest

from testkit import faults
from testkit.outages import STACKS


@pytest.mark.parametrize("name", STACKS)
def test_a_short_fault_run_loses_nothing(name, request):
    if name == "production":  # skips, as other tests do, where the servers are not installed
        request.getfixturevalue("postgres"), request.getfixturevalue("s3")
    with STACKS[name]() as stack:
        result = faults.run(stack, upload_count=50, fault_count=5, seed=1)
        assert set(result.faults) == set(stack.faults())
    assert result.refusals["Retry-After"]
    assert result.broken_promises == []
