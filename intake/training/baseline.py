"""What a trained labeller has to beat: TF-IDF of the words, with logistic regression."""

from collections.abc import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from intake.training.answers import BySource
from intake.training.examples import Example, documents


def answer_by_baseline(
    seen: Sequence[Example], unseen: Sequence[Example], classes: Sequence[str], into: BySource
) -> None:
    known, asked = _named(seen, classes), _named(unseen, classes)
    if len({page.class_ for page, _ in known}) < 2 or not asked:
        return
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10))
    model.fit([text for _, text in known], [page.class_ for page, _ in known])
    for (page, _), said in zip(asked, model.predict([text for _, text in asked]), strict=True):
        into[page.source].baseline.append(bool(said == page.class_))


def _named(examples: Sequence[Example], classes: Sequence[str]) -> list[tuple[Example, str]]:
    """The first page and the text of each document of `classes`. No text is without a word."""
    return [
        (examples[pages[0]], " ".join(f"page {examples[page].layout.text}" for page in pages))
        for pages in documents(examples)
        if examples[pages[0]].class_ in classes
    ]
