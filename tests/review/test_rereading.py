"""A rotated or rescanned page is read with the bundles that first read it, or not at all."""

import gzip
import re
import shutil
from types import SimpleNamespace

import pytest

from intake.contract import Position
from intake.service.records import unarchive
from intake.store import Store
from tests.review.serving import Caller, current, reviewing
from tests.support.bundles import mirror_bundle, write_field_bundle
from tests.support.cards import cards
from tests.support.command import run

(SCAN,) = cards(1)


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bundles")
    return SimpleNamespace(
        model=mirror_bundle(directory / "model"),
        fields=write_field_bundle(directory / "fields", "word"),
        other_fields=write_field_bundle(directory / "other-fields", "other"),
    )


@pytest.fixture(scope="module")
def original_output(bundles, tmp_path_factory):
    directory = tmp_path_factory.mktemp("custom-run")
    (directory / "scan.tif").write_bytes(SCAN)
    options = "--model", bundles.model, "--fields", bundles.fields, "--workers=1"
    (document,) = run(directory / "scan.tif", *options, out=directory / "out")
    assert document["fields"]
    return directory / "out"


@pytest.fixture
def output_directory(original_output, tmp_path):
    return shutil.copytree(original_output, tmp_path / "out")


def rotate_page(caller):
    return caller.decide("rotate", page=[1, 1], degrees=180)


def get_fields(document):
    return [(field["label"], field["text"]) for field in document.get("fields", ())]


@pytest.mark.parametrize(
    ("options", "expected_options"),
    [
        ({}, ["--model", "--fields"]),
        ({"--fields": "fields"}, ["--model"]),
        ({"--model": "model", "--fields": "other_fields"}, ["--fields"]),
    ],
)
def test_reread_without_the_run_bundles_is_refused_naming_the_options(
    output_directory, bundles, options, expected_options
):
    expected = current(output_directory)
    arguments = [f"{option}={getattr(bundles, name)}" for option, name in options.items()]
    with reviewing(output_directory, *arguments) as server:
        caller = Caller(server.links[0]).sign_in().open(get_batch_key(output_directory))
        for response in (rotate_page(caller), caller.post("pages/1/1/rescan", SCAN)):
            assert response.status == 409
            assert re.findall(r"--\w+", response.text) == expected_options
    assert current(output_directory) == expected


def get_batch_key(directory):
    return min((directory / "pages").iterdir()).name


def test_rotation_with_the_run_bundles_updates_fields_and_scores(output_directory, bundles):
    (before,), key = current(output_directory), get_batch_key(output_directory)
    with reviewing(
        output_directory, "--model", bundles.model, "--fields", bundles.fields
    ) as server:
        caller, scores = Caller(server.links[0]).sign_in().open(key), []
        for _ in range(2):
            assert rotate_page(caller).status == 200
            batch = unarchive(key, Store(output_directory / "intake-review"))
            scores.append(batch.corrections[Position(1, 1)].reading.labels.class_scores)
    (after,) = current(output_directory)
    assert scores[0] != scores[1]
    assert (after["class"], get_fields(after)) == (before["class"], get_fields(before))


def test_rotation_ignores_bundles_that_the_run_did_not_use(folder, bundles):
    before = current(folder)[0]
    env = {"INTAKE_MODEL": str(bundles.model), "INTAKE_FIELDS": str(bundles.fields)}
    with reviewing(folder, env=env) as server:
        caller = Caller(server.links[0]).sign_in().open()
        assert [rotate_page(caller).status for _ in range(2)] == [200, 200]
    after = current(folder)[0]
    assert (after["class"], get_fields(after)) == (before["class"], [])


def test_service_rotation_uses_the_stored_bundles_or_names_the_option(deploy, bundles):
    cluster = deploy(partitions=1)
    cluster.serve(model=bundles.model, fields=bundles.fields)
    cluster.publish_batch("forms", [SCAN])
    cluster.receipt("forms")
    cluster.settle()
    (before,), key = cluster.current(), get_batch_key(cluster.store)
    with reviewing(env=cluster.env) as server:
        caller = Caller(server.links[0]).sign_in().open(key)
        assert [rotate_page(caller).status for _ in range(2)] == [200, 200]
        cluster.receipt("forms", 3)
        (after,) = cluster.current()
        assert (after["class"], get_fields(after)) == (before["class"], get_fields(before))
        assert get_fields(after)

    # Rewrite the archive as 0.3.0 stored it, without the field bundle's id.
    (archive,) = cluster.store.glob("archive/*/*")
    records = re.sub(rb',"field_model":"\w+"', b"", gzip.decompress(archive.read_bytes()))
    archive.write_bytes(gzip.compress(records))
    with reviewing(env=cluster.env) as server:
        response = rotate_page(Caller(server.links[0]).sign_in().open(key))
        assert response.status == 409 and "--fields" in response.text
    with reviewing("--fields", bundles.fields, env=cluster.env) as server:
        caller = Caller(server.links[0]).sign_in().open(key)
        assert caller.post("pages/1/1/rescan", SCAN).status == 200
    cluster.receipt("forms", 4)
    assert get_fields(*cluster.current()) == get_fields(before)
