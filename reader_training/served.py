"""The networks as they are served: the same sums, in the shapes that integer kernels run best."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from intake.ocr.ctc import GUESSES
from reader_training.networks import Detector, Recognizer


class Logits(nn.Module):
    """[n, h, w] of ink, from 0 to 1, to [n, h/2, w/2]."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        (first, *a), (*b, up, _), (*c, _) = detector.a, detector.b, detector.c
        self.a, self.b, self.c = (nn.Sequential(*layers) for layers in (a, b, c))
        # The quick kernels want four channels, so four pixels in a row are taken as such.
        weight, bias = _parameters(first)
        self.first = weight.transpose(1, 3).contiguous(), bias
        # Giving each pixel four times is quicker than enlarging.
        weight, bias = _parameters(up)
        self.up = weight.repeat(4, 1, 1, 1), bias.repeat(4)

    def forward(self, x: Tensor) -> Tensor:
        fours = x.unflatten(2, (-1, 4)).permute(0, 3, 1, 2)
        near = self.a(conv2d(fours, *self.first, stride=(4, 1)))
        far = _spread(conv2d(self.b(near), *self.up)).permute(0, 3, 1, 2)
        return _spread(self.c(near + far)).flatten(2)


def _spread(squares: Tensor) -> Tensor:
    """[n, 4c, h, w] to [n, 2h, 2w, c]. ONNX Runtime keeps channels last, so whole runs move."""
    pairs = squares.permute(0, 2, 3, 1).unflatten(3, (2, -1)).transpose(2, 3)
    return torch.unflatten(pairs, 4, (2, -1)).flatten(3, 4).flatten(1, 2)


class Guesses(nn.Module):
    """[n, 32, w] of ink bytes to w/4 columns' likeliest classes, their chances, and doubts."""

    def __init__(self, recognizer: Recognizer) -> None:
        super().__init__()
        *body, norm, relu, last = recognizer
        weight, self.bias = _parameters(last)
        self.weight = weight.flatten(1).T.contiguous()
        # A norm runs in integers only when folded into a convolution, so it gets an idle one.
        idle = nn.Conv2d(width := len(self.weight), width, 1, groups=width, bias=False)
        nn.init.ones_(idle.weight)
        self.body = nn.Sequential(*body, idle, norm, relu)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        columns = self.body(x[:, None] / 255).permute(0, 2, 3, 1).flatten(1, 2)
        logits = columns @ self.weight + self.bias
        chances, classes = logits[..., :-1].softmax(2).topk(GUESSES)
        return classes, chances, logits[..., -1].sigmoid()


def _parameters(layer: nn.Module) -> list[Tensor]:
    return [parameter.detach() for parameter in layer.parameters()]
