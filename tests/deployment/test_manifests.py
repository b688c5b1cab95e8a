"""What can be known of the overlays without running them."""

import copy
import re
import tomllib

import kubernetes_validate
import pytest
from cloudcoil.models.keda.v1alpha1 import ScaledObject, TriggerAuthentication
from cloudcoil.models.prometheus_operator.v1 import PodMonitor, PrometheusRule
from pydantic import ValidationError

from intake.kafka.topics import INPUT_OF, group_name, topic_name
from intake.service.serve import DRAIN_SECONDS, LEAVE_SECONDS
from intake.settings import Settings
from tests.deployment.manifests import built, container_of, documented_secrets, pod_of, port_of
from tests.support.data import ROOT

OLDEST_KUBERNETES = "1.30"
CUSTOM = {m.__name__: m for m in (ScaledObject, TriggerAuthentication, PodMonitor, PrometheusRule)}
KEDA_MECHANISMS = {"SCRAM-SHA-512": "scram_sha512", "SCRAM-SHA-256": "scram_sha256"}


def validate(resource):
    """Custom resources go through models that were generated from their definitions."""
    if model := CUSTOM.get(resource["kind"]):
        model.model_validate(resource, extra="forbid", by_name=False)
    else:
        kubernetes_validate.validate(resource, OLDEST_KUBERNETES, strict=True)


def roles(overlay):
    for role in INPUT_OF:
        deployment = overlay.one("Deployment", f"intake-{role}")
        variables = overlay.variables(deployment, documented_secrets())
        ours = {k[7:].lower(): v for k, v in variables.items() if k.startswith("INTAKE_")}
        yield role, deployment, Settings(**ours)  # It refuses a name that it doesn't know.


def size(quantity):
    return int(quantity[:-2]) * {"Mi": 2**20, "Gi": 2**30}[quantity[-2:]]


def test_every_object_is_valid():
    cpu, gpu = built("cpu").objects, built("gpu").objects
    for resource in cpu + [each for each in gpu if each not in cpu]:
        validate(resource)
        assert resource["metadata"]["namespace"] == "intake"


@pytest.mark.parametrize("kind", ["Job", *CUSTOM])
def test_validation_notices_a_misspelt_field(kind):
    resource = copy.deepcopy(built("cpu").all(kind)[0])
    resource["spec"]["minReplicas"] = 1
    with pytest.raises((ValidationError, kubernetes_validate.ValidationError), match="minReplicas"):
        validate(resource)


def test_every_pod_is_restricted(overlay):
    for workload in overlay.workloads():
        pod, container = pod_of(workload), container_of(workload)
        assert pod["automountServiceAccountToken"] is pod["enableServiceLinks"] is False
        assert pod["securityContext"]["runAsNonRoot"] and pod["securityContext"]["runAsUser"]
        assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }
        assert {"cpu", "memory"} <= container["resources"]["requests"].keys()
        assert "memory" in container["resources"]["limits"]


def test_secrets_are_only_referred_to_and_all_in_the_manual(overlay):
    assert "Secret" not in {each["kind"] for each in overlay.objects}
    secrets = documented_secrets()
    for workload in overlay.workloads():
        overlay.mounts(workload, secrets)
        for name, value in overlay.variables(workload, secrets).items():
            assert value == "secret" or not re.search("PASSWORD|SECRET|AUTH|KEY", name)


def test_a_pod_has_time_to_drain_and_room_for_its_workers(overlay):
    for role, deployment, settings in roles(overlay):
        pod = pod_of(deployment)
        assert pod["terminationGracePeriodSeconds"] > DRAIN_SECONDS + LEAVE_SECONDS
        assert "/tmp" in overlay.mounts(deployment, documented_secrets())
        assert (settings.http_host, settings.http_port) == ("0.0.0.0", port_of(deployment, "http"))
        if role == "read":
            memory = container_of(deployment)["resources"]["limits"]["memory"]
            assert size(memory) > settings.workers * settings.max_memory + 2**30
            (tmp,) = (volume["emptyDir"] for volume in pod["volumes"] if volume["name"] == "tmp")
            assert size(tmp["sizeLimit"]) > (2 * settings.workers + 4) * settings.max_bytes


def test_each_role_scales_on_its_own_lag(overlay):
    arguments = container_of(overlay.one("Job", "intake-topics"))["args"]
    partitions = int(arguments[arguments.index("--partitions") + 1])
    for role, deployment, settings in roles(overlay):
        scaler = overlay.one("ScaledObject", f"intake-{role}")["spec"]
        assert scaler["scaleTargetRef"] == {"name": deployment["metadata"]["name"]}
        assert "replicas" not in deployment["spec"] and "idleReplicaCount" not in scaler
        assert 1 <= scaler["minReplicaCount"] <= scaler["maxReplicaCount"] <= partitions
        (trigger,) = scaler["triggers"]
        assert (trigger["type"], settings.kafka_protocol) == ("kafka", "SASL_SSL")
        assert int(trigger["metadata"]["lagThreshold"]) > 0
        assert trigger["metadata"] | {"lagThreshold": ""} == {
            "bootstrapServersFromEnv": "INTAKE_KAFKA_BOOTSTRAP",
            "topic": topic_name(settings, INPUT_OF[role]),
            "consumerGroup": group_name(settings, role),
            "lagThreshold": "",
            "offsetResetPolicy": "earliest",
            "tls": "enable",
            "sasl": KEDA_MECHANISMS[settings.kafka_mechanism],
            "version": "3.6.0",
        }
        login = overlay.one("TriggerAuthentication", trigger["authenticationRef"]["name"])
        references = login["spec"]["secretTargetRef"]
        assert {reference["parameter"] for reference in references} == {
            "username",
            "password",
            "ca",
        }
        assert all(each["key"] in documented_secrets()[each["name"]] for each in references)


def test_selectors_pick_the_pods_they_are_meant_for(overlay):
    for role in INPUT_OF:
        for kind in ("Deployment", "PodDisruptionBudget"):
            selector = overlay.one(kind, f"intake-{role}")["spec"]["selector"]
            assert overlay.selected(selector) == {role}
    assert overlay.selected(overlay.one("PodMonitor", "intake")["spec"]["selector"]) == {*INPUT_OF}
    for name in ("redis", "review"):
        service = overlay.one("Service", f"intake-{name}")["spec"]
        assert overlay.selected({"matchLabels": service["selector"]}) == {name}


def test_only_assemble_and_review_reach_redis_and_redis_reaches_nothing(overlay):
    closed, allowed = set(), set()
    for policy in (each["spec"] for each in overlay.all("NetworkPolicy")):
        for pod in overlay.selected(policy["podSelector"]):
            closed |= {(pod, way) for way in policy["policyTypes"]}
            for way, side in (("ingress", "from"), ("egress", "to")):
                for rule in policy.get(way, ()):
                    allowed |= {
                        (pod, side, other, port["port"])
                        for port in rule["ports"]
                        for peer in rule[side]
                        for other in (
                            overlay.selected(peer["podSelector"]) if "podSelector" in peer else [""]
                        )
                    }
    clients = [*INPUT_OF, "review", "topics"]
    assert closed == {(pod, way) for pod in (*clients, "redis") for way in ("Ingress", "Egress")}
    assert allowed == {
        *((pod, "to", "redis", 6379) for pod in ("assemble", "review")),
        *(("redis", "from", pod, 6379) for pod in ("assemble", "review")),
        ("review", "from", "", "web"),
        *((pod, "to", "", port) for pod in clients for port in (53, 443, 9092)),
        *((pod, "from", "", "http") for pod in clients),
    }


def test_only_read_gets_a_gpu_and_it_may_not_settle_for_the_cpu():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    for name in ("cpu", "gpu"):
        for role, deployment, settings in roles(built(name)):
            container, on_gpu = container_of(deployment), (name, role) == ("gpu", "read")
            assert container["image"] == f"{'intake-gpu' if on_gpu else 'intake'}:{version}"
            assert ("nvidia.com/gpu" in container["resources"]["limits"]) == on_gpu
            assert (settings.device == "cuda") == on_gpu
