"""An operator who knows the truth, for tests and benchmarks of learning from reviews."""

import shutil

from intake.assembly.events import Approve, Classify, Merge, Split
from intake.review.folder_desk import FolderDesk
from intake.training.sources import read_sources
from tests.support.command import run


def run_and_correct(data, scratch, *options):
    """Runs the one-page files of `data` as a batch, and corrects and approves every document."""
    [entries], out = read_sources([data]), scratch / "results"
    (batch := scratch / "batch").mkdir(parents=True)
    starts = {}
    for seq, entry in enumerate(entries, 1):
        shutil.copy(entry.file, batch / f"{seq}{entry.file.suffix}")
        starts.setdefault(entry.document, ((seq, 1), entry.class_))
    run(batch, "--no-pdf", *options, out=out)
    truth = dict(starts.values())
    with FolderDesk(out) as desk:
        [overview] = desk.queue() + desk.settled()
        seen = desk.open(overview.batch_key)
        found = {document.pages[0].position for document in seen.documents}
        actions = [Split(page=page) for page in sorted(truth.keys() - found)]
        actions += [Merge(page=page) for page in sorted(found - truth.keys())]
        for action in actions:
            seen = desk.decide(seen.decision("script", action))
        for document in seen.documents:
            if (class_ := truth[page := document.pages[0].position]) not in (None, document.class_):
                seen = desk.decide(seen.decision("script", Classify(page=page, class_=class_)))
        desk.decide(seen.decision("script", Approve(pages=list(truth))))
    return out
