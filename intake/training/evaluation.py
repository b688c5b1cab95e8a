"""Judges a bundle as it is served: through ONNX Runtime and the assembly fold."""

from collections import defaultdict
from collections.abc import Sequence

from intake.inference.sessions import load_network
from intake.labelling.boundary import rules_of
from intake.labelling.bundle import Bundle
from intake.labelling.labeller import Labeller
from intake.training.answers import Answers, BySource, Judge
from intake.training.examples import Example, documents


def evaluate(bundle: Bundle, examples: Sequence[Example], into: BySource | None = None) -> BySource:
    labeller = Labeller(bundle, load_network)
    labels = [
        None if page.blank else labeller.label(page.layout, page.thumbnail, index)
        for document in documents(examples)
        for index, page in enumerate(examples[number] for number in document)
    ]
    into = defaultdict(Answers) if into is None else into
    judge = Judge(examples, labels, rules_of(bundle))
    (judge.answer_all if bundle.manifest.splits else judge.name_documents)(into)
    return into
