"""The detector's and the recogniser's networks."""

from torch import nn

from inkdigit.reading import maps
from inkdigit.training.modules import Residual, channels_last

Pair = int | tuple[int, int]

CONTEXT_CHANNELS = 192
DILATIONS = (1, 2, 4, 8, 16, 1)  # Together they see six writing heights to each side.


def _conv(
    inputs: int,
    outputs: int,
    size: Pair = 3,
    stride: Pair = 1,
    padding: Pair = 1,
    dilation: Pair = 1,
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    # Batches differ in their kind of scene, so the running statistics must span many of them.
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.01), nn.ReLU(inplace=True))


def build_detector() -> nn.Sequential:
    """From [N, 3, height, width] to [N, DETECTOR_CHANNELS, height / 4, width / 4].

    Nearly all the work is at strides 8 and 16: about 4,000 multiply-adds a pixel.
    """
    head = nn.Conv2d(64, 4 * maps.DETECTOR_CHANNELS, 1)
    context = Residual(
        _conv(64, 96, stride=2),
        Residual(_conv(96, 96), _conv(96, 96, padding=2, dilation=2)),
        _conv(96, 64, size=1, padding=0),
        nn.Upsample(scale_factor=2),
    )
    return channels_last(
        nn.Sequential(
            _conv(3, 16, size=4, stride=2),
            _conv(16, 32, stride=2),
            _conv(32, 64, stride=2),
            Residual(_conv(64, 64), _conv(64, 64)),
            context,
            _conv(64, 64),
            head,
            nn.PixelShuffle(2),
        )
    )


def build_recogniser(characters: int, dropout: float = 0) -> nn.Sequential:
    """From [N, 3, STRIP_HEIGHT, width] to [N, characters + EXTRA_CHANNELS, 1, width / 4]."""
    wide = CONTEXT_CHANNELS
    context = (
        Residual(
            _conv(wide, wide, (1, 3), padding=(0, step), dilation=(1, step)).append(
                nn.Dropout2d(dropout)
            ),
            nn.Conv2d(wide, wide, 1, bias=False),
            nn.BatchNorm2d(wide, momentum=0.01),
        )
        for step in DILATIONS
    )
    return channels_last(
        nn.Sequential(
            _conv(3, 32, size=4, stride=2),
            _conv(32, 64, stride=2),  # 10 rows
            Residual(_conv(64, 64), _conv(64, 64)),
            _conv(64, 96, stride=(2, 1)),  # 5 rows
            Residual(_conv(96, 96)),
            _conv(96, wide, size=(5, 1), padding=0),  # 1 row
            *context,
            nn.Conv2d(wide, characters + maps.EXTRA_CHANNELS, 1),
        )
    )
