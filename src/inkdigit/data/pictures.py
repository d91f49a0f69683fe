"""Decode pictures of every supported format into upright grey pixels."""

import io
import itertools
import math
import threading
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pi_heif
import simplejpeg
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from inkdigit.data.ink import Grey
from inkdigit.errors import InkdigitError, LimitError

MAX_PIXELS = 120_000_000
PDF_DPI = 200
PDF_PIXELS = 25_000_000  # Larger pages are rendered at a lower resolution.
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "HEIF")
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff"}
    | {".heic", ".heif", ".pdf"}
)

EMPTY = "The file is empty."

Page = Image.Image | InkdigitError  # A page that cannot be decoded does not hide the later ones.

pi_heif.register_heif_opener()
# MAX_PIXELS is enforced here, with an error in place of Pillow's warning.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents.


def is_picture_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def is_pdf(start: bytes) -> bool:
    return start[:1024].lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"%PDF-")


def page_areas(content: bytes, most: int) -> list[int]:
    """The pixels of up to `most` pages, from headers alone. A PDF's are an upper bound."""
    try:
        if is_pdf(content):
            import pypdfium2

            with _PDFIUM, pypdfium2.PdfDocument(content) as document:
                return [PDF_PIXELS] * min(len(document), most)
        image = Image.open(io.BytesIO(content), formats=FORMATS)
        areas = []
        for frame in itertools.islice(
            ImageSequence.Iterator(image), most if image.format == "TIFF" else 1
        ):
            require_size(frame)
            areas.append(frame.width * frame.height)
        return areas
    except Exception as error:
        raise _explained(error if content else InkdigitError(EMPTY)) from error


def pages(source: Path | bytes, colour: bool = False) -> Generator[Page, None, None]:
    """Each page of a file, decoded and upright. The content decides the format, not the name."""
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read())
            start = file.read(1024)
            file.seek(0)
            if not start:
                raise InkdigitError(EMPTY)
            yield from _pdf_pages(file, colour) if is_pdf(start) else _raster_pages(file, colour)
    except Exception as error:  # Decoders raise many kinds of error for damaged files.
        yield _explained(error)


def plain_jpeg(source: Path | bytes) -> Grey | None:
    """A sound JPEG without orientation data, in a third of Pillow's time if it is small."""
    try:
        if isinstance(source, Path) and source.suffix.lower() in (".jpg", ".jpeg"):
            source = source.read_bytes()
        if isinstance(source, Path) or not source.startswith(b"\xff\xd8") or b"\xff\xe1" in source:
            return None
        height, width, colours, _ = simplejpeg.decode_jpeg_header(source)
        if height * width > MAX_PIXELS or colours not in ("Gray", "YCbCr"):
            return None
        return np.asarray(simplejpeg.decode_jpeg(source, "GRAY")[..., 0])
    except (OSError, ValueError):  # `pages` names the cause.
        return None


def _explained(error: Exception) -> InkdigitError:
    match error:
        case InkdigitError():
            return error
        case Image.DecompressionBombError():
            return _too_large()
        case UnidentifiedImageError():
            return InkdigitError(
                "The file is damaged, or is not a PNG, JPEG, WebP, BMP, GIF, TIFF, HEIC or PDF."
            )
        case OSError(strerror=str(cause)):
            return InkdigitError(f"Cannot open the file: {cause}.")
    if "password" in str(error):
        return InkdigitError("The PDF is locked with a password. Save an unlocked copy.")
    return InkdigitError(f"The file is truncated or damaged: {' '.join(str(error).split())}")


def _too_large() -> LimitError:
    return LimitError(f"The picture is past the limit of {MAX_PIXELS:,} pixels. Scale it down.")


def require_size(image: Image.Image) -> None:
    if not image.width or not image.height:
        raise InkdigitError("The picture has no pixels.")
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()


def _raster_pages(file: IO[bytes], colour: bool) -> Iterator[Page]:
    image = Image.open(file, formats=FORMATS)
    if image.format != "TIFF":  # Other formats' extra frames are animation or previews.
        yield _decoded(image, colour)
        return
    for index in itertools.count():
        try:
            image.seek(index)
        except EOFError:
            return
        try:
            yield _decoded(image, colour).copy()
        except (OSError, LimitError) as error:
            yield _explained(error)


def _decoded(image: Image.Image, colour: bool) -> Image.Image:
    require_size(image)
    if not colour:
        image.draft("L", None)  # A JPEG then skips its colour planes.
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _pdf_pages(file: IO[bytes], colour: bool) -> Iterator[Page]:
    import pypdfium2

    with _PDFIUM:
        document = pypdfium2.PdfDocument(file)
        document.init_forms()
        count = len(document)
    try:
        if not count:
            raise InkdigitError("The PDF has no pages.")
        for index in range(count):
            try:
                with _PDFIUM:
                    page = _rendered(document[index], colour)
            except pypdfium2.PdfiumError as error:
                yield _explained(error)
            else:
                yield page
    finally:
        with _PDFIUM:
            document.close()


def _rendered(page: Any, colour: bool) -> Image.Image:
    width, height = page.get_size()  # points
    scale = min(PDF_DPI / 72, math.sqrt(PDF_PIXELS / max(1, width * height)))
    bitmap = page.render(scale, grayscale=not colour)
    image: Image.Image = bitmap.to_pil().copy()
    bitmap.close()
    page.close()
    return image


def image_of(array: NDArray[Any]) -> Image.Image:
    """An array of [height, width] or [height, width, 1 to 4 channels], in any usual range."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or array.ndim not in (2, 3) or array.shape[2:] > (4,):
        raise InkdigitError(
            f"The array has the shape {array.shape}. Give [height, width, channels]."
        )
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InkdigitError("The array holds values that are not finite numbers.")
    return Image.fromarray(_eight_bits(array))


def _eight_bits(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.dtype == np.uint8:
        return array
    low, high = min(0.0, float(array.min())), float(array.max())
    # Floats may overshoot 1 after resampling; deeper files often use only 10 or 12 of their bits.
    full = 1.0 if 0.5 < high <= 1 else 255.0 if 128 < high <= 255 else max(high, 1e-6)
    scaled = array.astype(np.float32)
    scaled -= low
    scaled *= 255 / (full - low)
    return np.rint(scaled, out=scaled).astype(np.uint8)


def flattened(image: Image.Image, mode: str) -> Image.Image:
    """An opaque 8-bit picture in mode L or RGB."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        image = image_of(np.asarray(image))
    if image.mode == "LAB":
        image = image.getchannel("L")
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    if image.mode not in ("RGBA", "LA"):
        image = image.convert("RGBA")
    alpha, opaque = image.getchannel("A"), image.convert(mode)
    if not alpha.getbbox():  # Some programs leave an unused alpha channel at zero.
        return opaque
    sheet = Image.new(mode, image.size, _backing(opaque.convert("L"), alpha))
    sheet.paste(opaque, mask=alpha)
    return sheet


def _backing(grey: Image.Image, alpha: Image.Image) -> str:
    """The colour to show through transparency: unlike bare ink, but like a sheet under the ink."""
    strongest = max(level for level, count in enumerate(alpha.histogram()) if count)
    counts = np.cumsum(grey.histogram(alpha.point(lambda level: 255 * (2 * level > strongest))))
    darkest, usual, lightest = np.searchsorted(counts, counts[-1] * np.array([0.002, 0.5, 0.998]))
    is_sheet = lightest - darkest > 80 and counts[-1] > 0.4 * grey.width * grey.height
    return "white" if (usual > 127) == is_sheet else "black"


def grey_of(image: Image.Image) -> Grey:
    return np.asarray(flattened(image, "L"))
