"""The generated reference is up to date, and true of real messages."""

import json
import runpy

import pytest
from jsonschema import Draft202012Validator

from intake.contract import Envelope
from intake.kafka.headers import RejectedError, envelope_of, header_texts, headers_of, rejection
from intake.settings import Settings
from intake.store import Store
from tests.support.cards import cards
from tests.support.command import json_lines, run
from tests.support.data import ROOT

CONTRACT = ROOT / "docs" / "contract"
LEAST = {"stream": "desk", "batch": "one", "seq": "1"}


def validator(name):
    schema = json.loads((CONTRACT / f"{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_files_are_up_to_date():
    files = runpy.run_path(str(ROOT / "tools" / "reference.py"))["files"]()
    assert {*CONTRACT.iterdir()} <= files.keys()
    for path, text in files.items():
        assert path.read_text() == text, "Run: python tools/reference.py"


def test_what_intake_run_writes_fits_the_schemas_and_the_asyncapi_document(tmp_path):
    (scans := tmp_path / "scans").mkdir()
    for number, scan in enumerate([*cards(2), b"not a scan"]):
        (scans / f"{number}.tif").write_bytes(scan)
    out = tmp_path / "out"
    documents = run(scans, "--workers", 1, "--meta", '{"desk": [4]}', out=out, status=3)
    assert any(page["error"] for document in documents for page in document["pages"])
    api = json.loads((CONTRACT / "asyncapi.json").read_text())
    for topic, name in (("documents", "document"), ("batches", "receipt")):
        payload = api["channels"][topic]["messages"][name]["payload"]
        first, *rest = json_lines(out / f"{topic}.jsonl")
        for schema in (validator(name), Draft202012Validator(api | payload)):
            for message in (first, *rest):
                schema.validate(message)
            assert not schema.is_valid(first | {"revision": "1"})
        assert first.keys() == {*validator(name).schema["required"]}


def test_the_headers_that_intake_sends_fit_the_schema():
    place = {"stream": "désk", "batch": "one", "seq": 12, "last": True, "expected": 0}
    scan = {"source": "1.tif", "scanned_at": "noon", "side": "back", "duplex": True}
    texts = header_texts(headers_of(Envelope(**place, **scan, meta={"a": 1}), uri="files/1"))
    validator("page-headers").validate(texts)
    assert texts.keys() == validator("page-headers").schema["properties"].keys()


@pytest.mark.parametrize(
    "texts",
    [
        {"stream": "desk", "batch": "one"},
        LEAST | {"seq": "0"},
        LEAST | {"seq": "one"},
        LEAST | {"batch": "b" * 256},
        LEAST | {"last": "perhaps"},
        LEAST | {"side": "top"},
        LEAST | {"expected": "-1"},
        LEAST | {"meta": "[1]"},
    ],
)
def test_the_schema_refuses_what_the_service_rejects(texts, tmp_path):
    assert validator("page-headers").is_valid(LEAST)
    assert not validator("page-headers").is_valid(texts)
    with pytest.raises(RejectedError) as why:
        envelope_of(texts)
    headers = [(name, text.encode()) for name, text in texts.items()]
    rejected = rejection(Settings(), Store(tmp_path), why.value, b"scan", headers)
    validator("rejected-headers").validate(header_texts(rejected.headers))
    assert not validator("rejected-headers").is_valid(texts)
