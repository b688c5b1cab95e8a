"""The overlays as kustomize builds them, and what Kubernetes would make of their pods."""

import re
from functools import cache

import yaml

from tests.deployment.programs import kustomize, output_of
from tests.support.data import ROOT


class Overlay:
    def __init__(self, objects):
        self.objects = objects

    def all(self, *kinds):
        found = [each for each in self.objects if each["kind"] in kinds]
        assert found, kinds
        return found

    def one(self, kind, name):
        (found,) = (each for each in self.all(kind) if each["metadata"]["name"] == name)
        return found

    def workloads(self):
        return self.all("Deployment", "StatefulSet", "Job")

    def selected(self, selector):
        """The components whose pods a label selector picks."""
        wanted = {key: [value] for key, value in selector["matchLabels"].items()}
        for expression in selector.get("matchExpressions", ()):
            assert expression["operator"] == "In"
            wanted[expression["key"]] = expression["values"]
        pods = (each["spec"]["template"]["metadata"]["labels"] for each in self.workloads())
        return {
            labels["app.kubernetes.io/component"]
            for labels in pods
            if all(labels.get(key) in values for key, values in wanted.items())
        }

    def variables(self, workload, secrets):
        container, found = container_of(workload), {}
        for source in container.get("envFrom", ()):
            found |= self.one("ConfigMap", source["configMapRef"]["name"])["data"]
        for entry in container.get("env", ()):
            assert not {"value", "valueFrom"} <= entry.keys(), entry  # Kubernetes refuses both.
            match entry:
                case {"value": value}:
                    value = re.sub(r"\$\((\w+)\)", lambda name: found[name[1]], value)
                case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                    value = secrets[name][key]
                case {"valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}:
                    value = container["resources"]["limits"]["cpu"]
                case _:
                    raise NotImplementedError(entry)
            found[entry["name"]] = value
        return found

    def mounts(self, workload, secrets):
        """Each mounted folder, with the names and texts of its files."""
        volumes = {claim["metadata"]["name"]: {} for claim in _claims(workload)}
        for volume in pod_of(workload)["volumes"]:
            match volume:
                case {"configMap": {"name": name}}:
                    files = self.one("ConfigMap", name)["data"]
                case {"secret": {"secretName": name, "items": items}}:
                    files = {item["path"]: secrets[name][item["key"]] for item in items}
                case {"emptyDir": _}:
                    files = {}
                case _:
                    raise NotImplementedError(volume)
            volumes[volume["name"]] = files
        return {m["mountPath"]: volumes[m["name"]] for m in container_of(workload)["volumeMounts"]}

    def alerts(self):
        (group,) = self.one("PrometheusRule", "intake")["spec"]["groups"]
        return group["rules"]


@cache
def built(name):
    return Overlay(list(yaml.safe_load_all(output_of(kustomize(), "build", ROOT / "k8s" / name))))


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def container_of(workload):
    (container,) = pod_of(workload)["containers"]
    return container


def port_of(workload, name):
    return {port["name"]: port["containerPort"] for port in container_of(workload)["ports"]}[name]


def documented_secrets():
    """The rows of the table of secrets in the manual, each with a value that parses."""
    secrets, manual = {}, (ROOT / "docs" / "deployment.md").read_text()
    for name, key in re.findall(r"^\| `(intake-\w+)` \| `([\w.-]+)` \|", manual, re.MULTILINE):
        secrets.setdefault(name, {})[key] = "secret"
    return secrets


def _claims(workload):
    return workload["spec"].get("volumeClaimTemplates", ())
