"""Object names. Applying a renamed object would leave the old one running beside it."""

import re

import pytest

from tests.compatibility.samples import EXPECTED, read_json
from tests.deployment.manifests import built

GENERATED_SUFFIX = re.compile(r"-[a-z0-9]{10}$")  # kustomize appends a hash to a ConfigMap's name.


def list_object_names(overlay):
    return {
        f"{item['kind']}/{GENERATED_SUFFIX.sub('', item['metadata']['name'])}"
        for item in built(overlay).objects
    }


@pytest.mark.parametrize("overlay", ["cpu", "gpu"])
def test_overlay_built_has_released_object_names(overlay):
    assert list_object_names(overlay) >= set(read_json(EXPECTED / "kubernetes-objects.json"))
