"""Decode pictures of every supported format into upright pages."""

import contextlib
import io
import itertools
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO

import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from inkdigit.runtime.errors import InkdigitError, LimitError

MAX_PIXELS = 120_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "JPEG2000", "HEIF")
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff"}
    | {".avif", ".jp2", ".j2k", ".jpx", ".jpf", ".heic", ".heif", ".hif", ".pdf"}
)
PDF_HEADER_WITHIN = 1024  # Bytes. Mail programs and printers put their own before it.
SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations.

Decoded = Image.Image | InkdigitError  # A page that cannot be decoded does not hide the later ones.

pillow_heif.register_heif_opener()
# MAX_PIXELS is enforced here, with an error in place of Pillow's warning.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def is_picture_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def page_areas(content: bytes, most: int) -> list[int]:
    """The pixels of up to `most` pages, from headers alone. A PDF's are an upper bound."""
    try:
        if (image := _opened(io.BytesIO(content))) is None:
            from inkdigit.pictures import pdf

            return [pdf.MOST_PIXELS] * min(pdf.page_count(content), most)
        return [_area(frame) for frame in itertools.islice(_frames(image), most)]
    except Exception as error:
        raise _explained(error) from error


def pages(source: Path | bytes, grey: bool = False) -> Generator[Decoded, None, None]:
    """Each page of a file, decoded and upright. The content decides the format, not the name.

    `grey` says that colour is not needed, which lets a JPEG skip it.
    """
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read())
            image = _opened(file)
            yield from _pdf_pages(file) if image is None else _raster_pages(image, grey)
    except Exception as error:  # Decoders raise many kinds of error for damaged files.
        yield _explained(error)


def first_page(content: bytes) -> Image.Image:
    with contextlib.closing(pages(content)) as decoded:
        page = next(decoded)
    if isinstance(page, InkdigitError):
        raise page
    return page


def upright(image: Image.Image) -> Image.Image:
    """Apply the EXIF orientation, in place."""
    _area(image)
    if image.getexif().get(ExifTags.Base.Orientation) in SIDEWAYS and "dpi" in image.info:
        image.info["dpi"] = image.info["dpi"][::-1]
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _opened(file: IO[bytes]) -> Image.Image | None:
    """None for a PDF."""
    start = file.read(PDF_HEADER_WITHIN)
    file.seek(0)
    if not start:
        raise InkdigitError("The file is empty.")
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if b"%PDF-" not in start:
            raise
        file.seek(0)
        return None


def _explained(error: Exception) -> InkdigitError:
    match error:
        case InkdigitError():
            return error
        case Image.DecompressionBombError():
            return _too_large()
        case UnidentifiedImageError():
            return InkdigitError(
                "The file is damaged, or is not a PNG, JPEG, WebP, BMP, GIF, TIFF, HEIC, AVIF, "
                "JPEG 2000 or PDF."
            )
        case OSError(strerror=str(cause)):
            return InkdigitError(f"Cannot open the file: {cause}.")
    if "password" in str(error):
        return InkdigitError("The PDF is locked with a password. Save an unlocked copy.")
    return InkdigitError(f"The file is truncated or damaged: {' '.join(str(error).split())}")


def _too_large() -> LimitError:
    return LimitError(f"The picture is past the limit of {MAX_PIXELS:,} pixels. Scale it down.")


def _area(image: Image.Image) -> int:
    if not image.width or not image.height:
        raise InkdigitError("The picture has no pixels.")
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()
    return image.width * image.height


def _frames(image: Image.Image) -> Iterator[Image.Image]:
    """The image, at each of its pages. Outside TIFF, extra frames are animation or previews."""
    none_yet = True
    for index in itertools.count() if image.format == "TIFF" else ():
        try:
            image.seek(index)
        except EOFError:
            break
        tags = image.getexif()
        is_thumbnail = (
            tags.get(ExifTags.Base.NewSubfileType, 0) & 1
            or tags.get(ExifTags.Base.SubfileType) == 2
        )
        if not is_thumbnail:
            none_yet = False
            yield image
    if none_yet:
        image.seek(0)
        yield image


def _raster_pages(image: Image.Image, grey: bool) -> Iterator[Decoded]:
    if grey:
        image.draft("L", None)
    for frame in _frames(image):
        try:
            yield upright(frame).copy() if image.format == "TIFF" else upright(frame)
        except (OSError, LimitError) as error:
            yield _explained(error)


def _pdf_pages(file: IO[bytes]) -> Iterator[Decoded]:
    from inkdigit.pictures import pdf

    page = None
    for page in pdf.rendered_pages(file):
        yield _explained(page) if isinstance(page, Exception) else page
    if page is None:
        raise InkdigitError("The PDF has no pages.")
