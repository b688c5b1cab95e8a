"""What `intake train` does: fit, export, and score on documents that the model never saw."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog
import torch

from exporters.bundle import export
from intake.errors import IntakeError
from intake.labelling.bundle import Bundle
from intake.training import fit
from intake.training.answers import Answers, BySource
from intake.training.backbones.recipe import TextRecipe
from intake.training.baseline import answer_by_baseline
from intake.training.checkpoint import Checkpoint
from intake.training.classes import classes_of
from intake.training.evaluation import evaluate
from intake.training.examples import Example, documents, folds, streams
from intake.training.inputs import features_of
from intake.training.networks.memory import Features
from intake.training.repeats import without_learned_labels
from intake.training.scores import Scores
from intake.training.starting import from_scratch, work_of
from intake.training.storage import save_checkpoint
from intake.training.text_alone import TextCheckpoint, fit_text_alone

OWN_FOLDS = 5
FEWEST_DOCUMENTS = 6

log = structlog.get_logger()


@dataclass(frozen=True)
class Recipe:
    """`keep_classes` is for adapting a `base`, and `text` for starting from scratch."""

    base: Bundle | None = None
    keep_classes: bool = False
    text: TextRecipe = field(default_factory=TextRecipe)
    seed: int = 0

    @property
    def kept_classes(self) -> tuple[str, ...]:
        return self.base.manifest.classes if self.base and self.keep_classes else ()


class Training:
    """`progress` takes `advance`, or a new `total`."""

    def __init__(
        self, examples: Sequence[Example], recipe: Recipe, progress: Callable[..., None]
    ) -> None:
        self._recipe, self._progress = recipe, progress
        self._held_out = [page for page in examples if page.held_out]
        blanks_count = recipe.text.encoding.page_tags  # A blank page has an index when served.
        self._pages = [p for p in examples if not p.held_out and (blanks_count or not p.blank)]
        self._classes = classes_of(self._pages, recipe.kept_classes, recipe.text.text_alone)
        _check_size(self._pages, recipe)
        self._base: tuple[Checkpoint, Features] | None = None
        if recipe.base:  # Its networks stay as they are, so one pass serves every fit.
            checkpoint = Checkpoint.of_bundle(recipe.base)
            self._base = checkpoint, (features := features_of(self._pages, checkpoint))
            self._pages = without_learned_labels(
                self._pages, features, checkpoint, recipe.keep_classes
            )
        if {len(pages) for stream in streams(self._pages) for pages in stream} == {1}:
            log.warning("no document has several pages, so pages like these will stand alone")

    def train(self, out: Path, checkpoint_folder: Path | None) -> dict[str, Scores]:
        """With no page held out, an adaptation is scored in folds, as those cost little."""
        answers: BySource = defaultdict(Answers)
        if self._base and not self._held_out:
            answers = self._answers_in_folds(OWN_FOLDS, exported=False, fits_after=1)
        else:
            self._progress(total=self._work(len(self._pages)))
        log.info("fitting", pages=len(self._pages), classes=len(self._classes))
        checkpoint = self._fitted(torch.ones(len(self._pages), dtype=torch.bool))
        if checkpoint_folder:
            save_checkpoint(checkpoint, checkpoint_folder)
        log.info("exporting")
        export(checkpoint, out)
        bundle = Bundle.open(out)
        evaluate(bundle, self._held_out, answers)
        answer_by_baseline(self._pages, self._held_out, self._classes, answers)
        scores = {source: Scores.of(found) for source, found in answers.items()}
        measures = {source: found.measures for source, found in scores.items()}
        Bundle.write_manifest(out, bundle.manifest.model_copy(update={"scores": measures}))
        return scores

    def cross_validate(self, count: int) -> dict[str, Scores]:
        """Each fold's model is exported. Held-out pages take no part."""
        answers = self._answers_in_folds(count, exported=True)
        return {source: Scores.of(found) for source, found in answers.items()}

    def _answers_in_folds(self, count: int, exported: bool, fits_after: int = 0) -> BySource:
        answers: BySource = defaultdict(Answers)
        fold_of = torch.tensor(folds(self._pages, count))
        self._progress(total=self._work(len(self._pages) * (count - 1 + fits_after)))
        for fold in fold_of.unique().tolist():
            out = fold_of == fold
            if out.all():
                break
            log.info("scoring", fold=f"{fold + 1}/{count}")
            checkpoint, unseen = self._fitted(~out), self._some(out)
            if exported or not self._base or isinstance(checkpoint, TextCheckpoint):
                with TemporaryDirectory() as scratch:
                    export(checkpoint, folder := Path(scratch) / "bundle")
                    evaluate(Bundle.open(folder), unseen, answers)
            else:
                fit.judge(checkpoint, unseen, self._base[1].of(out)).answer_all(answers)
            answer_by_baseline(self._some(~out), unseen, self._classes, answers)
        return answers

    def _fitted(self, chosen: torch.Tensor) -> Checkpoint | TextCheckpoint:
        recipe, pages = self._recipe, self._some(chosen)
        torch.manual_seed(recipe.seed)
        if recipe.text.text_alone:
            self._progress(len(pages))
            return fit_text_alone(pages, self._classes, recipe.text, self._progress)
        if self._base:
            checkpoint, features = copy.deepcopy(self._base[0]), self._base[1].of(chosen)
            if not recipe.keep_classes:
                checkpoint.forget_classes()
        else:
            checkpoint, features = from_scratch(pages, self._classes, recipe.text, self._progress)
        fit.teach(checkpoint, pages, features, self._classes, recipe.keep_classes, recipe.seed)
        self._progress(len(pages))
        return checkpoint

    def _work(self, pages: int) -> int:
        return pages + (0 if self._base else work_of(self._recipe.text, pages))

    def _some(self, chosen: torch.Tensor) -> list[Example]:
        return [page for page, taken in zip(self._pages, chosen.tolist(), strict=True) if taken]


def _check_size(pages: Sequence[Example], recipe: Recipe) -> None:
    lengths = [len(document) for stream in streams(pages) for document in stream]
    alone, has_classes = recipe.text.text_alone, any(page.class_ for page in pages)
    must_split = not recipe.base and not (alone and has_classes)
    if must_split and (len(lengths) < FEWEST_DOCUMENTS or max(lengths) < 2):
        raise IntakeError(
            f"Training from scratch needs {FEWEST_DOCUMENTS} documents or more whose ends are "
            "known, and some of them with several pages."
        )
    if recipe.text.encoding.page_tags and not has_classes:
        raise IntakeError("--page-tags is for classifying, and no page has a class.")
    if (count := len(documents(pages))) < FEWEST_DOCUMENTS:
        raise IntakeError(f"Too few examples: {count} documents, of {FEWEST_DOCUMENTS} needed.")
