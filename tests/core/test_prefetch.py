import pytest

from capt.core.prefetch import ahead, in_between


@pytest.mark.parametrize("loader", [ahead, in_between])
def test_batches_come_whole_and_in_order(loader):
    assert list(loader(str, [[1, 2, 3], [], [4]], 2)) == [["1", "2", "3"], [], ["4"]]


def test_in_between_loads_nothing_while_a_batch_is_in_use():
    loaded = []
    for count, _ in enumerate(in_between(loaded.append, [[1, 2], [3, 4], [5, 6]], 4), 1):
        assert len(loaded) == 2 * count
