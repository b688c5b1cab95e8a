"""Every import of Intake's Python code in this package. Update it when that code moves."""

import json

import typer

from intake.assembly.events import EVENT
from intake.cli import app, recipes
from intake.contract import Document, Receipt
from intake.fields.bundle import FieldBundle
from intake.fields.finder import FieldFinder
from intake.inference.sessions import load_network
from intake.kafka.hot_folder import Journal
from intake.labelling.bundle import Bundle
from intake.labelling.labeller import Labeller
from intake.layout.page import LAYOUT
from intake.local.folder import Run
from intake.review.folder_desk import FolderDesk
from intake.service.queue import Overview
from intake.service.records import from_records, to_records
from intake.service.redis_state import Head, OpenBatch
from intake.service.replay_points import ReplayPoint
from intake.service.tombstones import Tombstone
from intake.settings import load_settings

RECORD_TYPES = {
    "document": Document,
    "hot_folder_journal": Journal,
    "queue_entry": Overview,
    "receipt": Receipt,
    "redis_head": Head,
    "redis_open_batch": OpenBatch,
    "replay_point": ReplayPoint,
    "run": Run,
    "tombstone": Tombstone,
}


def build_training_config(arguments):
    """Return the config that `intake train` would train with."""
    command = typer.main.get_command(app).commands["train"]
    options = command.make_context("train", ["data", *arguments]).params
    return (recipes.field_recipe if options["fields"] else recipes.text_recipe)(options)


def load_environment_settings():
    return load_settings()


def load_rescan_settings(output_directory):
    """Return the settings with which review would read a page of that run again."""
    with FolderDesk(output_directory) as backend:
        return backend.get_read_settings(None, None)


def reserialize_record(name, data):
    return RECORD_TYPES[name].model_validate_json(data).encoded()


def reserialize_event(data):
    return EVENT.validate_json(data).encoded()


def reserialize_words(data):
    return LAYOUT.dump_json(LAYOUT.validate_json(data))


def reserialize_batch_state(records):
    return to_records(from_records(records))


def classify_page(bundle_directory, words, thumbnail):
    """Return the `labels` of a reading event, as parsed JSON."""
    classifier = Labeller(Bundle.open(bundle_directory), load_network)
    return json.loads(classifier.label(LAYOUT.validate_json(words), thumbnail).encoded())


def extract_fields(bundle_directory, words, image):
    extractor = FieldFinder.open(FieldBundle.open(bundle_directory), load_network)
    fields = extractor.find(LAYOUT.validate_json(words), image)
    return [json.loads(field.encoded()) for field in fields]


# The functions below import torch when called, so that other tests don't wait for it.


def resave_checkpoint(checkpoint_directory, output_directory):
    from intake.training.storage import load_checkpoint, save_checkpoint

    save_checkpoint(load_checkpoint(checkpoint_directory), output_directory)


def convert_bundle_to_checkpoint(bundle_directory, output_directory):
    """Save the checkpoint from which `intake train --base` starts."""
    from intake.training.checkpoint import Checkpoint
    from intake.training.storage import save_checkpoint

    save_checkpoint(Checkpoint.of_bundle(Bundle.open(bundle_directory)), output_directory)


def export_checkpoint(checkpoint_directory, output_directory):
    from exporters.bundle import export
    from exporters.fields import export_fields
    from intake.training.fields.checkpoint import FieldCheckpoint
    from intake.training.storage import load_checkpoint

    checkpoint = load_checkpoint(checkpoint_directory)
    if isinstance(checkpoint, FieldCheckpoint):
        export_fields(checkpoint, output_directory, int8=False)
    else:
        export(checkpoint, output_directory)
