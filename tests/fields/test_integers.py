import numpy as np
import torch
from torch import nn

from exporters.graphs import write_graph
from exporters.integers import to_integers
from intake.inference.sessions import load_network


@torch.no_grad()
def test_each_token_keeps_its_precision_in_a_quarter_of_the_bytes(tmp_path):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Embedding(300, 256), nn.Linear(256, 256, bias=False))
    network[0].weight[0] = 0
    network[0].weight[1] *= 1000
    ids, graph = torch.arange(40).view(2, 20), tmp_path / "graph.onnx"
    write_graph(network, {"input": ids}, {"input": "tokens"}, ["out"], graph)
    size = graph.stat().st_size
    to_integers(graph)
    assert graph.stat().st_size < size / 3.5

    rounded, wanted = load_network(graph), network(ids).numpy()
    [got], [alone] = (rounded({"input": some.numpy()}) for some in (ids, ids[:1, 2:5]))
    assert (np.abs(got - wanted).mean(2) <= 0.02 * np.abs(wanted).mean(2) + 1e-6).all()
    assert np.allclose(alone, got[:1, 2:5], atol=1e-6)
