"""Decode pictures of every supported format into upright pages."""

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
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from inkdigit.pictures.ink import Grey
from inkdigit.runtime.errors import InkdigitError, LimitError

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
