"""Which fetched messages are not finished yet, and so which offsets may be committed."""

from collections.abc import Collection, Hashable, Iterable


class Ledger[Partition: Hashable]:
    def __init__(self) -> None:
        self._unfinished: dict[Partition, set[int]] = {}
        self._ends: dict[Partition, int] = {}

    def fetched(self, partition: Partition, offsets: Collection[int]) -> None:
        if offsets:
            self.passed(partition, max(offsets) + 1)
            self._unfinished[partition].update(offsets)

    def passed(self, partition: Partition, position: int) -> None:
        """Every message below `position` has been fetched."""
        self._unfinished.setdefault(partition, set())
        self._ends[partition] = position

    def finished(self, partition: Partition, offset: int) -> None:
        self._unfinished.get(partition, set()).discard(offset)

    def skip_range(self, partition: Partition, offsets: range) -> None:
        """Stop waiting for `offsets`, which the log no longer holds."""
        self.passed(partition, offsets.stop)
        self._unfinished[partition] = {n for n in self._unfinished[partition] if n not in offsets}

    def resumed(self, committed: Iterable[tuple[Partition, int]]) -> None:
        """After a rebalance: these partitions are ours, and all below these offsets is done."""
        starts = {partition: start for partition, start in committed if partition in self._ends}
        self._unfinished = {
            partition: {offset for offset in self._unfinished[partition] if offset >= start}
            for partition, start in starts.items()
        }
        self._ends = {
            partition: max(self._ends[partition], starts[partition]) for partition in starts
        }

    def positions(self) -> dict[Partition, int]:
        """For each partition, the lowest offset that is not finished."""
        return {p: min(self._unfinished[p], default=end) for p, end in self._ends.items()}

    def oldest(self) -> set[tuple[Partition, int]]:
        return {(p, min(offsets)) for p, offsets in self._unfinished.items() if offsets}
