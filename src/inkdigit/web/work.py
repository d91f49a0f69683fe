"""The service's reading, kept off the event loop and in two lanes."""

import asyncio
import base64
import contextlib
import functools
import io
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from PIL import Image
from starlette.datastructures import UploadFile

from inkdigit.batch.base import BatchReader
from inkdigit.batch.documents import FormReader
from inkdigit.batch.printer import Result
from inkdigit.batch.reader import Reader
from inkdigit.documents.template import parse_template
from inkdigit.model.file import Model
from inkdigit.pictures.decoding import PDF_HEADER_WITHIN, page_areas, pages
from inkdigit.pictures.flatten import flattened
from inkdigit.runtime.errors import InkdigitError, LimitError
from inkdigit.runtime.parallel import available_cores
from inkdigit.web.guard import busy

MAX_PAGES = 200
MAX_SLOW_JOBS = 48  # Half of the requests in flight, so that drawings always find room.
QUICK_BYTES, QUICK_PIXELS = 1 << 20, 2_000_000
PREVIEW_SIDE = 2400
KEPT_FORMS = 4

Answer = list[dict[str, Any]]


class Lanes:
    """Small pictures have threads of their own, so that no document ever holds up a drawing."""

    def __init__(self) -> None:
        self.quick, self.slow = (ThreadPoolExecutor(available_cores()) for _ in range(2))
        self.slow_jobs = 0

    async def run(
        self, upload: UploadFile, work: Callable[[bytes], Answer], slow: bool = False
    ) -> Answer:
        loop = asyncio.get_running_loop()
        if not slow and (upload.size or 0) <= QUICK_BYTES:
            content = await upload.read()
            # Opening a PDF could wait for another that is being rendered.
            is_raster = b"%PDF-" not in content[:PDF_HEADER_WITHIN]
            if (
                is_raster
                and sum(areas := page_areas(content, 2)) <= QUICK_PIXELS
                and len(areas) == 1
            ):
                return await loop.run_in_executor(self.quick, work, content)
            await upload.seek(0)
        if self.slow_jobs >= MAX_SLOW_JOBS:
            raise busy()
        self.slow_jobs += 1
        try:  # A waiting upload stays in its temporary file, not in memory.
            return await loop.run_in_executor(
                self.slow, lambda: work(_within_limits(upload.file.read()))
            )
        finally:
            self.slow_jobs -= 1


class Forms:
    """Keeps the latest templates ready, since a stack of copies may come one request at a time."""

    def __init__(self, model: Model) -> None:
        self.lock = threading.Lock()
        self.reader = functools.lru_cache(KEPT_FORMS)(
            lambda template, picture: FormReader(
                parse_template(template, "The template", picture), model
            )
        )

    def prepared(self, template: bytes, picture: bytes) -> FormReader:
        with self.lock:  # Requests that come together prepare it once.
            return self.reader(template, picture)


def _within_limits(content: bytes) -> bytes:
    if len(page_areas(content, MAX_PAGES + 1)) > MAX_PAGES:
        raise LimitError(
            f"The document is past the limit of {MAX_PAGES} pages. Use `inkdigit read`."
        )
    return content


def read(reader: Reader, name: str, previews: bool, content: bytes) -> Answer:
    answer = []
    for number, page in enumerate(pages(content), 1):
        answer.append(reader.read_page(page, name, number).to_dict())
        if previews and isinstance(page, Image.Image):
            copy = flattened(page, "RGB")
            copy.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
            answer[-1]["preview"] = _data_url(copy, "jpeg")
    if all(fields["status"] == "error" for fields in answer):
        raise InkdigitError(answer[0]["message"])
    return answer


def read_documents(reader: BatchReader[Result], name: str, content: bytes) -> Answer:
    """A page that is not the form is an answer. A file that does not open is a failure."""
    answer, failures = [], []
    for number, page in enumerate(pages(content), 1):
        answer += msgspec.to_builtins(reader.printer.objects(reader.read_page(page, name, number)))
        failures += [page] if isinstance(page, InkdigitError) else []
    if len(failures) == number:
        raise failures[0]
    return answer


def explain(reader: Reader, content: bytes) -> Answer:
    """A first page's reading, with each digit in MNIST form and with its probabilities."""
    with contextlib.closing(pages(content)) as decoded:
        page = next(decoded)
    if isinstance(page, InkdigitError):
        raise page
    reading, views = reader.explain(page)
    digits = [
        view._asdict() | {"image": _data_url(Image.fromarray(view.image), "png")} for view in views
    ]
    return [reading.to_dict() | {"digits": digits}]


def _data_url(image: Image.Image, format: str) -> str:
    buffer = io.BytesIO()
    image.save(buffer, format, quality=90)
    return f"data:image/{format};base64,{base64.b64encode(buffer.getvalue()).decode()}"
