"""The two networks. Both take ink, from 0 for paper to 1, and give logits."""

import torch
from torch import Tensor, nn

from reader_training.text import CHARSET


def _convolve(
    inputs: int, outputs: int, stride: int | tuple[int, int] = 1, dilation: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Detector(nn.Module):
    """[n, 1, h, w] to [n, 1, h/2, w/2]: the shrunken core of each line."""

    def __init__(self) -> None:
        super().__init__()
        self.a = nn.Sequential(nn.Conv2d(1, 16, 4, 4), nn.ReLU(), _convolve(16, 16))
        self.b = nn.Sequential(
            _convolve(16, 32, stride=2),
            _convolve(32, 32),
            _convolve(32, 32, dilation=2),
            _convolve(32, 32, dilation=4),
            nn.Conv2d(32, 16, 1),
            nn.Upsample(scale_factor=2),
        )
        self.c = nn.Sequential(_convolve(16, 16), nn.Conv2d(16, 4, 1), nn.PixelShuffle(2))

    def forward(self, x: Tensor) -> Tensor:
        near = self.a(x)
        logits: Tensor = self.c(near + self.b(near))
        return logits


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.f = nn.Sequential(
            nn.Conv2d(width, width, (1, 7), padding=(0, 3), groups=width, bias=False),
            nn.BatchNorm2d(width),
            nn.Conv2d(width, 2 * width, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(2 * width, width, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(x, self.f(x))


class Recognizer(nn.Sequential):
    """[n, 1, 32, w] to [n, classes, 1, w/4]: the blank, the charset, and last the doubt."""

    def __init__(self, classes: int = len(CHARSET) + 2, blocks: int = 7, width: int = 160) -> None:
        super().__init__(
            _convolve(1, 16, stride=2),
            _convolve(16, 32, stride=2),
            _convolve(32, 48, stride=(2, 1)),
            _convolve(48, 64),
            nn.Conv2d(64, width, (4, 1)),
            *(Block(width) for _ in range(blocks)),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, classes, 1),
        )
