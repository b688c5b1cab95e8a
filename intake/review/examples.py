"""The documents that operators approved, as pages to train on."""

from pathlib import Path

from intake.errors import IntakeError
from intake.labelling.bundle import Bundle
from intake.layout.page import LAYOUT
from intake.review.reviewed import reviewed_batches
from intake.run_files import RUN
from intake.store import MARK
from intake.training.examples import REVIEWED, Example


def holds_reviews(place: str) -> bool:
    """Whether it is an output folder or the service's store."""
    return "://" in place or any((Path(place) / name).is_file() for name in (RUN, MARK))


def approved_examples(place: str, model: Path) -> list[Example]:
    """The model's own guesses would teach it nothing, so they are left out."""
    spellings = {name.casefold(): name for name in Bundle.open(model).manifest.classes}
    examples = [
        Example(
            source=REVIEWED,
            document=document.id,
            class_=(name := document.class_) and spellings.setdefault(name.casefold(), name),
            in_stream=True,
            held_out=False,
            layout=LAYOUT.validate_json(page.layout),
            thumbnail=page.thumbnail,
            blank=page.blank or page.separator,
        )
        for batch in reviewed_batches(place if "://" in place else Path(place), model)
        for document in batch.documents
        if document.approved
        for page in document.pages
        if page.layout and page.thumbnail
    ]
    if not examples:
        raise IntakeError(f"No document in {place} has been approved. See `intake review`.")
    return examples
