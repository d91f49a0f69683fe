"""The service's reading, kept off the event loop and in two lanes."""

import asyncio
import base64
import contextlib
import functools
import io
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec
from PIL import Image
from starlette.datastructures import UploadFile
from starlette.responses import Response

from inkdigit.batch.base import BatchReader
from inkdigit.batch.documents import FormReader
from inkdigit.batch.printer import Printer, Result
from inkdigit.batch.reader import Reader
from inkdigit.batch.writers import write_text
from inkdigit.documents.template import parse_template
from inkdigit.model.file import Model
from inkdigit.pictures.decoding import PDF_HEADER_WITHIN, first_page, page_areas, pages
from inkdigit.pictures.flatten import flattened
from inkdigit.runtime.errors import InkdigitError, LimitError
from inkdigit.runtime.parallel import available_cores
from inkdigit.web.guard import busy

MAX_PAGES = 200
MAX_SLOW_JOBS = 48  # Half of the requests in flight, so that drawings always find room.
QUICK_BYTES, QUICK_PIXELS = 1 << 20, 2_000_000
PREVIEW_SIDE = 2400
KEPT_FORMS = 4

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

Shape = TypeVar("Shape")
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
        with self.slow_place():  # A waiting upload stays in its temporary file, not in memory.
            return await loop.run_in_executor(
                self.slow, lambda: work(within_limits(upload.file.read()))
            )

    @contextlib.contextmanager
    def slow_place(self) -> Iterator[None]:
        if self.slow_jobs >= MAX_SLOW_JOBS:
            raise busy()
        self.slow_jobs += 1
        try:
            yield
        finally:
            self.slow_jobs -= 1

    async def steps(self, work: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Each step waits its turn, and none is taken once the client has gone."""
        loop = asyncio.get_running_loop()
        with self.slow_place():
            while chunk := await loop.run_in_executor(self.slow, next, work, b""):
                yield chunk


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


def within_limits(content: bytes) -> bytes:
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
            answer[-1]["preview"] = preview(page)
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
    reading, views = reader.explain(first_page(content))
    digits = [
        view._asdict() | {"image": _data_url(Image.fromarray(view.image), "png")} for view in views
    ]
    return [reading.to_dict() | {"digits": digits}]


def preview(page: Image.Image) -> str:
    scale = min(1, PREVIEW_SIDE / max(page.size))
    size = [max(1, round(side * scale)) for side in page.size]
    return _data_url(flattened(page, "RGB").resize(size, Image.Resampling.BILINEAR), "jpeg")


def as_json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def decoded(body: bytes, shape: type[Shape], name: str) -> Shape:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise InkdigitError(f"The body is not {name}: {error}") from error


def exported(printer: Printer[Result], results: Iterable[Result], format: str) -> Response:
    if format == "xlsx":
        return Response(printer.spreadsheet(results), media_type=XLSX)
    text = io.StringIO()
    write_text(printer, results, text, format)
    if format == "jsonl":
        return Response(text.getvalue(), media_type="application/jsonl")
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


def _data_url(image: Image.Image, format: str) -> str:
    buffer = io.BytesIO()
    image.save(buffer, format, quality=85)
    return f"data:image/{format};base64,{base64.b64encode(buffer.getvalue()).decode()}"
