"""The result of `intake delete`: what it removed, and what it kept and why."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class DeletionReport:
    """`kept` maps a reason, which is a value of `--include`, to descriptions of the items."""

    page_count: int = 0
    batches: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    kept: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
