"""Writes docs/contract/ and docs/settings.md from the models: python tools/reference.py"""

import json
import re
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from intake.contract import MOST_META_BYTES, Document, Envelope, Receipt, RejectionReason
from intake.kafka.clients import LARGEST_VALUE
from intake.settings import MODELS, Limits, ReadSettings, Settings

Json = dict[str, Any]

DOCS = Path(__file__).parents[1] / "docs"
DIALECT = "https://json-schema.org/draft/2020-12/schema"
REASONS = {
    "bad_headers": "a header is missing or malformed",
    "bad_uri": "the uri names no file in the store",
    "position_taken": "other bytes already came with this seq",
    "past_last": "the seq lies beyond the batch's last message",
    "past_window": "the batch closed too long ago, or was deleted",
    "batch_reused": "another scan run has used the batch's name",
    "not_ours": "a stray message on one of Intake's inner topics",
}
PAGE = f"""The value is a file's bytes, and a file of several pages yields them all. Put a file of \
over {LARGEST_VALUE:,} bytes in the store and name it in `uri`. An empty value with `last` ends \
the batch and holds no page. The key and the partition are the publisher's choice."""
REPEATS = "Delivery is at least once, and a repeat of a revision has the same bytes."


def header(field: Json) -> Json:
    """Every header is text. A number, a truth value or an object is written as JSON."""
    value = field.get("anyOf", [field])[0]  # An optional header is left out, never null.
    value = {k: v for k, v in value.items() if k not in ("title", "description", "default")}
    text = {"description": field["description"], "type": "string"}
    as_json = {"contentMediaType": "application/json", "contentSchema": value}
    match value["type"]:
        case "string":
            return text | value
        case "boolean":
            return text | {"enum": ["true", "false"]}
        case "integer":
            digits = "[1-9][0-9]*" if value["minimum"] else "[0-9]+"
            return text | {"pattern": f"^{digits}$"} | as_json
        case "object":
            limit = f"{field['description']} At most {MOST_META_BYTES:,} bytes."
            details = {"description": limit, "contentSchema": {"type": "object"}}
            return text | {"pattern": r"^\s*\{"} | as_json | details
    raise NotImplementedError(value["type"])


def page_headers() -> Json:
    envelope = Envelope.model_json_schema()
    uri = {"description": "In place of the value, a file already in the store.", "type": "string"}
    headers = {name: header(field) for name, field in envelope["properties"].items()}
    return {
        "title": "PageHeaders",
        "description": f"{envelope['description']} Others are ignored.",
        "type": "object",
        "properties": headers | {"uri": uri},
        "required": envelope["required"],
    }


def rejected_headers() -> Json:
    reasons = get_args(RejectionReason)
    meanings = " ".join(f"`{reason}`: {REASONS[reason]}." for reason in reasons)
    return {
        "title": "RejectedHeaders",
        "description": "The headers of a message on `intake.rejected`: these, beside those of the "
        "page message, which may be malformed.",
        "type": "object",
        "properties": {
            "reason": {"description": meanings, "type": "string", "enum": list(reasons)},
            "detail": {"description": "What was wrong, for a person to read.", "type": "string"},
            "uri": {"description": "With an empty value, where the bytes are.", "type": "string"},
        },
        "required": ["reason", "detail"],
    }


def schemas(references: str = "#/$defs/{model}") -> dict[str, Json]:
    return {
        "page-headers": page_headers(),
        "document": Document.model_json_schema(ref_template=references, mode="serialization"),
        "receipt": Receipt.model_json_schema(ref_template=references, mode="serialization"),
        "rejected-headers": rejected_headers(),
    }


def messages() -> dict[str, Json]:
    """By the topic that carries them."""

    def file(headers: str) -> Json:
        return {
            "contentType": "application/octet-stream",
            "headers": {"$ref": f"#/components/schemas/{headers}"},
            "payload": {"type": "string", "format": "binary"},
        }

    def result(model: str, key: str) -> Json:
        return {
            "contentType": "application/json",
            "payload": {"$ref": f"#/components/schemas/{model}"},
            "bindings": {"kafka": {"key": {"type": "string", "description": key}}},
        }

    return {
        "pages": {"name": "page", "description": PAGE} | file("PageHeaders"),
        "documents": {"name": "document", "description": REPEATS}
        | result("Document", "The document's `id`."),
        "batches": {"name": "receipt", "description": f"It closes a batch. {REPEATS}"}
        | result("Receipt", "A hash of the stream and the batch."),
        "rejected": {"name": "rejection", "description": "A message that could not be placed."}
        | file("RejectedHeaders"),
    }


def asyncapi() -> Json:
    components = {}
    for schema in schemas("#/components/schemas/{model}").values():
        components |= schema.pop("$defs", {}) | {schema["title"]: schema}
    prefix = Settings.model_fields["topic_prefix"].default
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Intake",
            "version": str(Document.model_fields["schema_version"].default),
            "description": "Scanned pages in, labelled documents out, on Kafka. The operations are "
            f"Intake's own. `INTAKE_TOPIC_PREFIX` replaces `{prefix}` in each address.",
        },
        "channels": {
            topic: {"address": f"{prefix}.{topic}", "messages": {message["name"]: message}}
            for topic, message in messages().items()
        },
        "operations": {
            topic: {
                "action": "receive" if topic == "pages" else "send",
                "channel": {"$ref": f"#/channels/{topic}"},
            }
            for topic in messages()
        },
        "components": {"schemas": components},
    }


def setting_row(name: str, field: FieldInfo) -> str:
    match default := field.default:
        case SecretStr():
            default = default.get_secret_value()
        case re.Pattern():
            default = default.pattern
        case bool():
            default = str(default).lower()
    shown = "" if default in (None, "") else f"`{default}`"
    if isinstance(default, Path) and default.is_relative_to(MODELS):
        shown = "the shipped one"
    assert field.description, f"The setting {name} has no description."
    meaning = field.description
    if get_origin(field.annotation) is Literal:
        meaning += f" One of {', '.join(f'`{choice}`' for choice in get_args(field.annotation))}."
    cells = (cell.replace("|", r"\|") for cell in (f"`INTAKE_{name.upper()}`", shown, meaning))
    return f"| {' | '.join(cells)} |"


def settings_page() -> str:
    lines = [
        "# Settings",
        "",
        "<!-- Generated from intake/settings.py by: python tools/reference.py -->",
        "",
        "Settings are environment variables. An empty one counts as unset, and a command's option "
        "outranks its variable.",
        "An S3 store takes its address and credentials from the usual `AWS_*` variables.",
    ]
    left = dict(Settings.model_fields)
    for title, model in {
        "Limits": Limits,
        "Reading": ReadSettings,
        "Splitting, serving and review": Settings,
    }.items():
        lines += ["", f"## {title}", "", "| Variable | Default | Meaning |", "|---|---|---|"]
        lines += [setting_row(name, left.pop(name)) for name in model.model_fields if name in left]
    return "\n".join(lines) + "\n"


def files() -> dict[Path, str]:
    contract = {f"{name}.schema": {"$schema": DIALECT} | each for name, each in schemas().items()}
    return {DOCS / "settings.md": settings_page()} | {
        DOCS / "contract" / f"{name}.json": json.dumps(content, indent=2) + "\n"
        for name, content in (contract | {"asyncapi": asyncapi()}).items()
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
