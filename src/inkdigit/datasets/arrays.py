"""Check arrays of images and labels, and bring them into one form."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.dataset import Images, Labels, Split
from inkdigit.datasets.names import Side, class_name
from inkdigit.pictures.ink import FORMING_SECONDS, lightness_of_ink, to_mnist_form
from inkdigit.runtime.errors import InkdigitError, LimitError
from inkdigit.runtime.ordering import in_natural_order
from inkdigit.runtime.parallel import blocks, process_map

MAX_CLASSES = 4000
SAMPLE = 500  # Images that decide whether a set is in MNIST form.
# Rows of an array that may be one picture; rows that decide.
SMALLEST_PICTURE, MOST_ROWS = (16, 4096)
LUMA = (0.299, 0.587, 0.114)
FORMED = "were put into MNIST form."


@dataclass(frozen=True)
class Part:
    """One split of a source, which may have no labels."""

    images: Images
    labels: Labels | None = None
    classes: tuple[str, ...] = ()
    files: Sequence[str] = ()
    notes: tuple[str, ...] = ()
    rows: NDArray[np.intp] | None = None  # Its images' places in the source, if it has only some.
    keys: Sequence[str] = ()  # A table's own column of ids.
    given: Images | None = None  # Its images before they were put into MNIST form, if 28x28.

    def as_given(self, name: str) -> "Part":
        if self.given is None:
            raise InkdigitError(f"{name} cannot be taken as given. Give grey 28x28 images.")
        notes = tuple(note for note in self.notes if not note.endswith(FORMED))
        return replace(self, images=self.given, notes=notes)

    def labelled(self, name: str) -> Split:
        if self.labels is None:
            raise InkdigitError(f"{name} has no labels. Use it with `predict`, or add them.")
        return Split(self.images, self.labels, np.array(self.files) if self.files else self.rows)


# A source with one part calls it `train`. Parts load when called, so an unused one costs nothing.
Parts = dict[Side, Callable[[], Part]]


def part_of(images: Any, labels: Any, name: str, class_names: Sequence[str] = ()) -> Part:
    stored = _array_of(images, name)
    pixels = as_pixels(stored, name, may_be_one=labels is None)
    if not len(pixels):
        raise InkdigitError(f"{name} holds no images.")
    formed = in_mnist_form(pixels)
    notes = []
    if formed is not pixels:
        notes.append(
            f"{name}: {stored.dtype} images {list(stored.shape)}, from {stored.min():g} to "
            f"{stored.max():g}, {FORMED}"
        )
    given = pixels if pixels.shape == formed.shape else None
    if labels is None:
        return Part(formed, notes=tuple(notes), given=given)
    codes, classes = coded(labels, name, class_names)
    if len(codes) != len(formed):
        raise InkdigitError(f"{name} has {len(formed):,} images and {len(codes):,} labels.")
    return Part(formed, codes, classes, notes=tuple(notes), given=given)


def _array_of(images: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(images)
    except ValueError as error:
        raise InkdigitError(f"{name}: the images differ in shape. Give them all one.") from error


def mnist_form(images: NDArray[Any]) -> Images:
    """Put digits into the form that every classifier expects, as uint8 [N, 28, 28].

    Args:
        images: One image or many of one size, in any polarity, in 0..255 or 0..1.
    """
    pixels = as_pixels(_array_of(images, "The array"), "The array")
    return in_mnist_form(pixels) if len(pixels) else np.empty((0, 28, 28), np.uint8)


def as_pixels(array: NDArray[Any], name: str, may_be_one: bool = True) -> NDArray[np.uint8]:
    """uint8 [N, height, width], from images that are flat or not, grey or RGB, 0..255 or 0..1."""
    if array.dtype.kind not in "biuf":
        raise InkdigitError(
            f"{name}: the images are {array.dtype}. Give numbers, all of one shape."
        )
    shaped = _shaped(array[None] if may_be_one and _is_one_picture(array) else array)
    if shaped is None:
        raise InkdigitError(
            f"{name}: the shape is {list(array.shape)}. Give images as [N, height, width]."
        )
    if shaped.dtype == np.uint8 and shaped.ndim == 3 and shaped.max(initial=0) != 1:
        return shaped
    low, high = shaped.min(initial=0), shaped.max(initial=0)
    if not 0 <= low <= high <= 255:
        wrong = np.unravel_index(np.argmax(~((shaped >= 0) & (shaped <= 255))), shaped.shape)
        raise InkdigitError(
            f"{name}: image {wrong[0]} (from 0) holds {shaped[wrong]:g}. Give 0..255 or 0..1."
        )
    pixels = np.empty(shaped.shape[:3], np.uint8)
    for block in blocks(len(shaped), 4096):
        values = shaped[block] @ np.array(LUMA) if shaped.ndim == 4 else shaped[block]
        pixels[block] = np.rint(values * np.float32(255 if high <= 1.001 else 1))
    return pixels


def _is_one_picture(array: NDArray[Any]) -> bool:
    """Whether rows of numbers are a picture, rather than a flattened square image each."""
    if array.ndim == 3 and array.shape[2] == 3:
        return True
    if array.ndim != 2 or len(array) < SMALLEST_PICTURE or array.shape[1] == 784:
        return False
    side, top = math.isqrt(array.shape[1]), array[:MOST_ROWS].astype(np.float32)
    if side**2 != array.shape[1]:
        return bool(1 / 2 < len(array) / array.shape[1] < 2)
    # In a picture, each row is like the next. In a flat image, a pixel is like the one below.
    to_next_row, to_pixel_below = (
        np.abs(np.diff(top, axis=0)),
        np.abs(top[:, side:] - top[:, :-side]),
    )
    return bool(0 < to_next_row.mean() < 0.5 * to_pixel_below.mean())


def _shaped(array: NDArray[Any]) -> NDArray[Any] | None:
    """[N, height, width], or [N, height, width, 3]."""
    if array.shape in ((784,), (28, 28), (28, 28, 1)):
        return array.reshape(1, 28, 28)
    if array.ndim == 4 and array.shape[1] in (1, 3):
        array = np.moveaxis(array, 1, -1)
    if array.ndim in (3, 4) and array.shape[-1] == 1:
        array = array[..., 0]
    if array.ndim == 2 and (side := math.isqrt(array.shape[1])) ** 2 == array.shape[1]:
        array = array.reshape(len(array), side, side)
    fits = array.ndim >= 3 and array.shape[3:] in ((), (3,)) and min(array.shape[1:3]) >= 4
    return array if fits else None


def coded(
    labels: Any, name: str, class_names: Sequence[str] = ()
) -> tuple[Labels, tuple[str, ...]]:
    """Labels as positions in a tuple of class names, from numbers, names or one-hot rows."""
    values = np.asarray(labels)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and values.dtype.kind in "biuf":
        one_hot = ((values == 1).sum(1) == 1) & ((values != 0).sum(1) == 1)
        _require(one_hot, name, "is not one-hot")
        values = values.argmax(1)
    if values.ndim != 1:
        raise InkdigitError(
            f"{name}: the labels' shape is {list(values.shape)}. Give one an image."
        )
    if values.dtype.kind == "O":
        _require(np.array([v is not None and v == v for v in values], bool), name, "is missing")
        values = np.array(values.tolist())
    if values.dtype.kind == "f":
        _require(np.isfinite(values), name, "is missing")
        _require(values == np.rint(values), name, "is not a whole number")
        values = values.astype(np.int64)
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) > MAX_CLASSES:
        raise LimitError(f"{name} has {len(distinct):,} classes. The limit is {MAX_CLASSES:,}.")
    names = [class_name(str(value)) for value in distinct.astype(str)]
    if class_names and values.dtype.kind in "iu":
        _require((values >= 0) & (values < len(class_names)), name, "is missing from the classes")
        names = [
            class_name(str(class_names[value])) or str(class_names[value]) for value in distinct
        ]
    _require(np.array([bool(each) for each in names])[codes], name, "is missing")
    classes = in_natural_order(set(names))
    positions = {each: index for index, each in enumerate(classes)}
    return np.array([positions[each] for each in names], np.int64)[codes], classes


def _require(fine: NDArray[np.bool_], name: str, fault: str) -> None:
    if not fine.all():
        raise InkdigitError(f"{name}: the label of image {fine.argmin()} (from 0) {fault}.")


def in_mnist_form(images: NDArray[np.uint8]) -> Images:
    """The same array if it is in MNIST form already, or else a converted copy."""
    if images.shape[1:] == (28, 28):
        light_ink, corners = images, images[:, ::27, ::27]
        if corners.any():  # Light paper shows there, since MNIST's framing leaves them empty.
            on_light = corners.min((1, 2), keepdims=True) > 127
            light_ink = np.where(on_light, ~images, images) if on_light.any() else images
        sample = light_ink[:: len(images) // SAMPLE + 1]
        if sum(map(_framed, sample)) >= 0.9 * len(sample):
            return light_ink
    votes = [lightness_of_ink(image) > 0 for image in images[:: len(images) // SAMPLE + 1]]
    mostly_light = bool(np.mean(votes) > 0.5)
    parts = (images[block] for block in blocks(len(images), 256))
    formed = process_map(partial(_formed, mostly_light), parts, len(images) * FORMING_SECONDS)
    return np.concatenate(list(formed))


def _formed(mostly_light: bool, images: NDArray[np.uint8]) -> Images:
    """The set settles the polarity of images that are too full of ink to tell by themselves."""
    return np.stack([to_mnist_form(image, usually_light=mostly_light) for image in images])


def _framed(image: NDArray[np.uint8]) -> bool:
    """Whether it is black but for a digit about 20 pixels long, with its mass at the centre."""
    if not 17 <= max(cv2.boundingRect((image > 16).view(np.uint8))[2:]) <= 21:
        return False
    moments = cv2.moments(image)
    offset = max(abs(moments[axis] / moments["m00"] - 13.75) for axis in ("m10", "m01"))
    return offset < 1.5 and cv2.minMaxLoc(image)[1] > 160
