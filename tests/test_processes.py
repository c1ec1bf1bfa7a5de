import pytest

from reportgen.processes import with_room


def descend(depth):
    """Every depth makes many calls, so one of them lies at the edge of a block of frames."""
    for _ in range(200):
        leaf()
    return 1 + descend(depth - 1) if depth else 0


def leaf():
    pass


def test_deep_recursion_with_room_asks_for_no_memory_again_and_again():
    resource = pytest.importorskip("resource")
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    assert with_room(lambda: sum(descend(600) for _ in range(10))) == 6000
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 500
