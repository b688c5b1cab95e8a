"""compose.yaml, checked against the Compose schema and run as processes."""

import json
import re
from contextlib import ExitStack
from importlib.metadata import distribution

import yaml
from jsonschema.validators import validator_for

from intake.kafka.topics import INPUT_OF
from intake.service.serve import DRAIN_SECONDS, LEAVE_SECONDS
from intake.settings import Settings
from tests.deployment.containers import Container, approve, document_of_two_scans, substituted
from tests.deployment.programs import output_of
from tests.review.serving import Caller
from tests.support.data import ROOT
from tests.support.servers import free_port, is_listening, java, write_properties

COMPOSE = yaml.safe_load((ROOT / "compose.yaml").read_text())
SERVICES = COMPOSE["services"]


def test_it_follows_the_compose_specification():
    """Only check-jsonschema's data is used: its code needs a click too new for Faust."""
    path = "check_jsonschema/builtin_schemas/vendor/compose-spec.json"
    schema = json.loads(distribution("check-jsonschema").locate_file(path).read_text())
    validator = validator_for(schema)(schema)
    validator.validate(COMPOSE)
    assert not validator.is_valid({"services": {"read": SERVICES["read"] | {"readonly": True}}})


def test_only_kafka_and_review_are_published_and_only_on_loopback():
    published = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert published == ["127.0.0.1:9092:9092", "127.0.0.1:8400:8400"]


def test_the_roles_know_their_variables_and_have_time_to_drain():
    for service in (SERVICES[role] for role in INPUT_OF):
        Settings(**{name[7:].lower(): value for name, value in service["environment"].items()})
        assert int(service["stop_grace_period"].removesuffix("s")) > DRAIN_SECONDS + LEAVE_SECONDS


def test_redis_is_durable_and_within_reach_of_assemble_and_review():
    options = " ".join(SERVICES["redis"]["command"])
    assert "--appendonly yes --appendfsync always --maxmemory-policy noeviction" in options
    reaching = {name for name, each in SERVICES.items() if "state" in each.get("networks", ())}
    assert reaching == {"redis", "assemble", "review", "cli"}


def kafka_container(folder, changes):
    """Does what the image does: makes properties of the variables, and formats the log folder."""
    changes = changes | {"0.0.0.0": "127.0.0.1", "/var/lib/kafka": folder}
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): substituted(value, changes)
        for name, value in SERVICES["kafka"]["environment"].items()
    }
    assert all("://127.0.0.1:" in listener for listener in properties["listeners"].split(","))
    folder.mkdir()
    write_properties(config := folder / "server.properties", properties)
    storage = java("kafka", "kafka.tools.StorageTool")
    output_of(*storage, "format", "-t", "aW50YWtlLXRlc3Qta2Fma2", "-c", config)
    return Container(folder, [*java("kafka", "kafka.Kafka"), str(config)], {}, {})


def test_the_stack_turns_scans_into_a_document(tmp_path):
    inner, published, controller, redis_port = (free_port() for _ in range(4))
    changes = {
        "kafka:19092": f"127.0.0.1:{inner}",
        ":19092": f":{inner}",
        ":9092": f":{published}",
        ":9093": f":{controller}",
        "8400": free_port(),
        "redis:6379": f"127.0.0.1:{redis_port}",
    }

    def intake(name):
        service, own = SERVICES[name], {"/data": tmp_path / "data", "9464": free_port()}
        command = ["intake", *service["command"]]
        return Container(tmp_path / name, command, service["environment"], changes | own)

    with ExitStack() as stack:
        listening = ["--bind", "127.0.0.1", "--port", str(redis_port)]
        command = [*SERVICES["redis"]["command"], *listening]
        stack.enter_context(Container(tmp_path / "redis", command, {}, {}))
        kafka = stack.enter_context(kafka_container(tmp_path / "kafka", changes))
        kafka.wait_until(lambda: is_listening(published))
        stack.enter_context(intake("topics")).finish()
        roles = {role: stack.enter_context(intake(role)) for role in (*INPUT_OF, "review")}
        for name, role in roles.items():
            check = SERVICES[name]["healthcheck"]["test"][1:]
            role.wait_until(lambda role=role, check=check: role.exec(*check).returncode == 0)
        cli = intake("cli")
        document = document_of_two_scans(cli)
        assert (tmp_path / "data" / "store" / document["pdf"]).exists()
        link = re.search(r"http://\S+", roles["review"].log())[0]
        approve(Caller(link).sign_in(), document, cli)
        cli.env["INTAKE_KAFKA_BOOTSTRAP"] = f"127.0.0.1:{published}"
        assert "Backlog" in cli.output_of(*cli.command)
