import json
from pathlib import Path
from typing import NamedTuple

import pytest

from corpus.mail import write_mail
from tests.support.command import intake


class Trained(NamedTuple):
    mail: Path
    checkpoint: Path
    bundle: Path
    scores: dict
    cache: Path


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A labeller that the command fitted from scratch to a little generated mail."""
    folder = tmp_path_factory.mktemp("trained")
    mail, checkpoint, bundle, cache = (folder / n for n in ("mail", "weights", "bundle", "cache"))
    write_mail(mail, pages=44, seed=1)
    rows = [line.split(",") for line in (mail / "pages.csv").read_text().splitlines()]
    for row in rows[1:]:  # So little mail has too few documents for each of its own classes.
        row[2] = "letter" if row[2] == "letter" else "other"
    (mail / "pages.csv").write_text("\n".join(map(",".join, rows)))
    options = "--from-scratch", "--out", bundle, "--checkpoint", checkpoint, "--epochs", 1, "--json"
    result = intake("train", mail, *options, env=own_cache(cache))
    return Trained(mail, checkpoint, bundle, json.loads(result.stdout), cache)


def own_cache(folder):
    """No page or fit comes from an earlier run, but the starting networks do."""
    from huggingface_hub.constants import HF_HOME

    return {"XDG_CACHE_HOME": str(folder), "HF_HOME": HF_HOME}
