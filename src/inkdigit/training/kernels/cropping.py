"""Leave out the pixels that cannot affect training. `column` trains 1.4 times as fast."""

from collections.abc import Sequence

from inkdigit.model.layers import Conv, Dropout, Pool, Stage


def side_in_use(stages: Sequence[Stage]) -> int:
    """The side of the image's top left square that bears on training.

    Pooling drops the rows and columns that do not fill a window, so whatever only feeds those
    need not be computed.
    """
    side = 1
    for layer, given, made, *_ in reversed(stages):
        match layer:
            case Conv(_, size, stride, padding=0, batch_norm=normalised):
                side = ((made[-1] if normalised else side) - 1) * stride + size
            case Pool(size):
                side *= size
            case Dropout():
                pass
            case _:
                side = given[-1]
    return side
