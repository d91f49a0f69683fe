"""Render a PDF's pages."""

import math
import threading
from collections.abc import Iterator
from typing import IO, Any

import pypdfium2
from PIL import Image

DPI = 200
MOST_PIXELS = 25_000_000  # Larger pages are rendered at a lower resolution.
# A page's stated size can be far too small: scanners misstate it, and PDFium ignores UserUnit. Such
# a page is rendered with its scan's own pixels, up to the long side of A4 at `DPI`.
SMALL_SIDE, A4_SIDE = 1600, 2339

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents.


def page_count(content: bytes) -> int:
    with _PDFIUM, pypdfium2.PdfDocument(content) as document:
        return len(document)


def rendered_pages(file: IO[bytes]) -> Iterator[Image.Image | Exception]:
    with _PDFIUM:
        document = pypdfium2.PdfDocument(file)
        document.init_forms()
        count = len(document)
    try:
        for index in range(count):
            try:
                with _PDFIUM:
                    page = _rendered(document[index])
            except pypdfium2.PdfiumError as error:
                yield error
            else:
                yield page
    finally:
        with _PDFIUM:
            document.close()


def _rendered(page: Any) -> Image.Image:
    width, height = page.get_size()  # points
    scale, side = DPI / 72, max(width, height, 1e-3)
    if scale * side < SMALL_SIDE:
        scans = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        finest = max((max(scan.get_px_size()) for scan in scans), default=SMALL_SIDE)
        scale = max(scale, min(finest, A4_SIDE) / side)
    bitmap = page.render(
        min(scale, math.sqrt(MOST_PIXELS / max(1, width * height))), rev_byteorder=True
    )
    image: Image.Image = bitmap.to_pil().copy()
    bitmap.close()
    page.close()
    return image
