"""The options of `intake train` that choose the method, and the recipes that they make."""

import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from intake.errors import IntakeError

if TYPE_CHECKING:
    from intake.layout import tags
    from intake.training.backbones.recipe import TextRecipe
    from intake.training.fields.recipe import FieldRecipe

Backbone = Annotated[
    str | None,
    Option(help="lstm, awd-lstm, or an encoder's name or folder; for fields, LayoutLM's or v3's."),
]
Layers = Annotated[
    int | None, Option(min=1, help="An LSTM's layers, or an encoder's first so many.")
]
Tokens = Annotated[int | None, Option(min=16, max=8192, help="The length of a sequence.")]
Epochs = Annotated[int | None, Option(min=1, help="Default: 4, and for fields 20.")]
Batch = Annotated[int | None, Option(min=1, help="Pages. Default: 16, and for fields 2.")]
LearningRate = Annotated[float | None, Option(min=1e-9, max=1, help="Default: the backbone's.")]
Cells = Annotated[bool | None, Option(help="Embed rows and columns. Default: on.")]

Width = Annotated[int | None, Option(min=1, max=8192, help="An LSTM's units.")]
Grid = Annotated[str | None, Option(metavar="ROWSxCOLUMNS", help="The tags' grid. Default: 6x4.")]
Tags = Annotated[bool | None, Option(help="LayoutQT's tags. Default: on.")]
TextAlone = Annotated[bool | None, Option("--text-alone", help="Fit only the text branch.")]
PageTags = Annotated[
    bool | None, Option("--page-tags", help="Text alone, for files that are whole documents.")
]
LanguageModel = Annotated[Path | None, Option(metavar="DIR", help="A pretrained AWD-LSTM.")]
LanguageEpochs = Annotated[int | None, Option(min=0, help="Of AWD-LSTM's language model.")]

Pretrained = Annotated[bool | None, Option(help="Fields: start from the weights. Default: on.")]
Snap = Annotated[bool | None, Option(help="Fields: snap corners to their cells. Default: on.")]
Order = Annotated[
    Literal["reading", "row", "column"] | None, Option(help="Fields: the order of word groups.")
]
MultiScale = Annotated[bool | None, Option("--multi-scale", help="Fields: label whole groups.")]
GroupBoxes = Annotated[
    bool | None, Option("--group-boxes", help="Fields: words take their group's box.")
]
Augment = Annotated[
    float | None, Option(min=0, max=0.9, help="Fields: scale image patches by up to this share.")
]
Groups = Annotated[
    Literal["layout", "annotated", "both"] | None, Option(help="Fields: the groups to train on.")
]


def grid_of(text: str) -> tags.Grid:
    from intake.layout import tags

    if not (match := re.fullmatch(r"([1-9][0-9]?)[xX]([1-9][0-9]?)", text)):
        raise IntakeError("--grid takes rows and columns from 1 to 99, such as 6x4.")
    return tags.Grid(*map(int, match.groups()))


def text_recipe(options: Mapping[str, Any]) -> TextRecipe | None:
    """None if no option speaks of the text branch."""
    from intake.labelling.tokens import TokenSettings
    from intake.training.backbones.recipe import TextRecipe

    if not (given := _given(options, for_fields=False)):
        return None
    if "grid" in given:
        if given.get("tags") is False:
            raise IntakeError("--grid has no effect with --no-tags.")
        given["grid"] = grid_of(given["grid"])
    if "language_model" in given:
        given["language_model"] = Path(given["language_model"])
    encoding = {name: given.pop(name) for name in TokenSettings.model_fields if name in given}
    given["text_alone"] = given.get("text_alone") or encoding.get("page_tags", False)
    return TextRecipe(encoding=TokenSettings(**encoding), **given)


def field_recipe(options: Mapping[str, Any]) -> FieldRecipe:
    from intake.training.fields.recipe import FieldRecipe

    return FieldRecipe(seed=options["seed"], **_given(options, for_fields=True))


def _given(options: Mapping[str, Any], for_fields: bool) -> dict[str, Any]:
    """An option of the other kind of model is refused, not passed over."""
    from intake.labelling.tokens import TokenSettings
    from intake.training.backbones.recipe import TextRecipe
    from intake.training.fields.recipe import FieldRecipe

    of_text = {field.name for field in fields(TextRecipe)} | {*TokenSettings.model_fields}
    of_fields = {field.name for field in fields(FieldRecipe)} - {"seed"}
    own, other = (of_text, of_fields)
    if for_fields:
        own, other = of_fields, of_text | {"base", "from_scratch", "folds"}
    given = {name: value for name, value in options.items() if value is not None}
    if stray := sorted(given.keys() & (other - own)):
        need = "is not for" if for_fields else "goes with"
        raise IntakeError(f"--{stray[0].replace('_', '-')} {need} --fields.")
    return {name: value for name, value in given.items() if name in own}
