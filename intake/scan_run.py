"""What an operator says of the files being run or sent, and the envelopes that follow from it."""

from collections.abc import Iterator

from pydantic import Field

from intake.contract import Envelope, Message, Meta, Name
from intake.pages.folders import Listing


class ScanRun(Message):
    stream: Name
    duplex: bool = False
    expected: int | None = Field(None, ge=0, lt=2**31)
    meta: Meta = {}

    def envelopes(self, listing: Listing, batch: str) -> Iterator[Envelope]:
        for seq, file in enumerate(listing.files, 1):
            last = seq == len(listing.files)
            yield Envelope(
                batch=batch, seq=seq, last=last, source=listing.source(file), **dict(self)
            )
