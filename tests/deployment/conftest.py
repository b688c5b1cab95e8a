import pytest

from tests.deployment.manifests import built


@pytest.fixture(params=["cpu", "gpu"])
def overlay(request):
    return built(request.param)
