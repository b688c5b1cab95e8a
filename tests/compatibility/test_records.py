"""Stored and public JSON. Each optional field of these samples has a non-default value."""

import json

import pytest

from tests.compatibility import internals
from tests.compatibility.json_names import list_schema_names
from tests.compatibility.samples import EXPECTED, SAMPLES, assert_preserved, read_json
from tests.support.data import ROOT

RECORDS = SAMPLES / "records"
SCHEMA_NAMES = read_json(EXPECTED / "schema-names.json")


@pytest.mark.parametrize("name", sorted(internals.RECORD_TYPES))
def test_record_reserialized_keeps_keys_and_values(name):
    data = (RECORDS / f"{name}.json").read_bytes()
    assert_preserved(json.loads(internals.reserialize_record(name, data)), json.loads(data))


def test_events_reserialized_keep_keys_and_values():
    for data in (RECORDS / "events.jsonl").read_bytes().splitlines():
        assert_preserved(json.loads(internals.reserialize_event(data)), json.loads(data))


def test_words_file_reserialized_keeps_keys_and_values():
    data = (RECORDS / "words.json").read_bytes()
    assert_preserved(json.loads(internals.reserialize_words(data)), json.loads(data))


def test_batch_state_reserialized_keeps_hash_fields_keys_and_values():
    expected = read_json(RECORDS / "batch_state.json")
    records = {name.encode(): json.dumps(value).encode() for name, value in expected.items()}
    actual = internals.reserialize_batch_state(records)
    for name, value in expected.items():
        assert_preserved(json.loads(actual[name.encode()]), value, path=name)


@pytest.mark.parametrize("file_name", SCHEMA_NAMES)
def test_contract_schema_regenerated_keeps_keys_and_enum_values(file_name):
    """tests/test_reference.py checks that these schemas match the code."""
    schema = read_json(ROOT / "docs" / "contract" / file_name)
    assert set(list_schema_names(schema, schema.get("$defs"))) >= set(SCHEMA_NAMES[file_name])
