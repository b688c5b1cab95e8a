"""Finds the bundles that a run used, by the ids in its `run.json`."""

from pathlib import Path

from intake.assembly.decisions import RefusedError
from intake.fields.bundle import FieldBundle
from intake.labelling.bundle import Bundle
from intake.local.folder import Run
from intake.settings import MODELS, Settings


def find_run_bundles(run: Run, settings: Settings) -> dict[str, Path | None]:
    """Return the `model` and `fields` settings that reproduce `run`, or raise `RefusedError`."""
    model_id, fields_id = run.options["model"], run.options.get("fields")
    candidates = settings.model, MODELS / "labeller"
    model = next((path for path in candidates if Bundle.open(path).id == model_id), None)
    fields = settings.fields if fields_id else None
    missing_options = []
    if not model:
        missing_options.append(f"--model (the bundle with id {model_id})")
    if fields_id and not (fields and FieldBundle.open(fields).id == fields_id):
        missing_options.append(f"--fields (the bundle with id {fields_id})")
    if missing_options:
        raise RefusedError(
            "Rotating or replacing a page needs the run's own models. "
            f"Restart intake review with {' and '.join(missing_options)}."
        )
    return {"model": model, "fields": fields}
