from hypothesis import given
from hypothesis import strategies as st

from intake.service.ledger import Ledger


@given(st.lists(st.integers(0, 50), min_size=1, unique=True).flatmap(st.permutations))
def test_the_commit_never_passes_an_unfinished_offset(offsets):
    ledger = Ledger()
    ledger.fetched("p", sorted(offsets))
    for done, offset in enumerate(offsets, 1):
        ledger.finished("p", offset)
        assert ledger.positions() == {"p": min(offsets[done:], default=max(offsets) + 1)}


def test_a_rebalance_forgets_only_what_is_committed_or_no_longer_ours():
    ledger = Ledger()
    for partition in "abc":
        ledger.fetched(partition, range(10))
    ledger.resumed([("a", 4), ("b", 30), ("new", 7)])
    ledger.finished("c", 0)
    assert ledger.positions() == {"a": 4, "b": 30}


def test_skip_range_with_earlier_message_in_progress_commits_only_after_it():
    ledger = Ledger()
    ledger.fetched("p", [3, 4, 5])
    ledger.skip_range("p", range(4, 9))
    assert ledger.positions() == {"p": 3}
    ledger.finished("p", 3)
    assert ledger.positions() == {"p": 9}
