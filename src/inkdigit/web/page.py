"""The routes that only the page uses. They keep nothing: each request brings all that it needs."""

import functools
import hashlib
import io
import tomllib
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import StreamingResponse
from PIL import Image
from starlette.concurrency import run_in_threadpool

from inkdigit.batch.base import BatchReader
from inkdigit.batch.documents import TableReader
from inkdigit.batch.edits import Edit
from inkdigit.batch.printer import Printer
from inkdigit.batch.printers.forms import FormPrinter
from inkdigit.batch.reader import Reader
from inkdigit.batch.review import Edits, Reviewed, reviewed_form, reviewed_reading, reviewed_tables
from inkdigit.documents.tables import TELLING_LINES
from inkdigit.documents.template import Template, parse_template, template_toml
from inkdigit.pictures.decoding import first_page, page_areas, pages
from inkdigit.runtime.escaping import as_file_name, as_text, write_csv
from inkdigit.web import work
from inkdigit.web.lessons import MAX_LESSONS, lessons_zip

Kind = Literal["numbers", "tables", "form"]
SETTLED_BY = {"sure": "machine", "confirmed": "person", "corrected": "person"}
VALUE_COLUMNS = "file", "page", "value", "text", "state", "settled_by", "first_reading"


class EditedPage(msgspec.Struct):
    result: msgspec.Raw
    edits: dict[str, Edit] = {}


class Batch(msgspec.Struct):
    kind: Kind
    pages: list[EditedPage]
    template: str = ""


@functools.lru_cache(work.KEPT_FORMS)
def _template(text: str) -> Template:
    return parse_template(text.encode(), "The template", b"")


def _rules(kind: Kind, template: str) -> tuple[Printer[Any], Callable[[Any, Edits], Reviewed[Any]]]:
    if kind == "numbers":
        return Reader.printer, reviewed_reading
    if kind == "tables":
        return TableReader.printer, reviewed_tables
    parsed = _template(template)
    return FormPrinter(parsed.fields), functools.partial(reviewed_form, parsed)


def _reviewed(body: bytes) -> tuple[Printer[Any], Iterator[Reviewed[Any]]]:
    batch = work.decoded(body, Batch, "a batch")
    printer, review = _rules(batch.kind, batch.template)
    results = (work.decoded(bytes(each.result), printer.result, "a result") for each in batch.pages)
    return printer, map(review, results, (each.edits for each in batch.pages))


def _review(body: bytes) -> Response:
    answers = (
        {"values": values, "message": result.message} for result, values in _reviewed(body)[1]
    )
    return work.as_json(list(answers))


def _export(body: bytes, format: str) -> Response:
    printer, reviewed = _reviewed(body)
    if format != "values":
        return work.exported(printer, (each.result for each in reviewed), format)
    text = io.StringIO()
    rows = (
        (
            as_file_name(result.file),
            result.page,
            *map(
                as_text,
                (
                    value.label,
                    value.text,
                    value.state,
                    SETTLED_BY.get(value.state, ""),
                    value.first,
                ),
            ),
        )
        for result, values in reviewed
        for value in values
    )
    write_csv(text, VALUE_COLUMNS, rows)
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


def _read(
    prepare: Callable[[], BatchReader[Any]], kind: Kind, template: str, content: bytes
) -> Iterator[bytes]:
    """JSON lines: one that identifies the file, and then one for each page."""
    reader, (_, review) = prepare(), _rules(kind, template)
    count = len(page_areas(work.within_limits(content), work.MAX_PAGES))
    yield (
        msgspec.json.encode({"digest": hashlib.sha256(content).hexdigest(), "count": count}) + b"\n"
    )
    for number, page in enumerate(pages(content), 1):
        result = reader.read_page(page, "", number, clippings=True)
        line = {"result": result, "values": review(result, {}).values}
        if isinstance(page, Image.Image):
            line |= _shown(page, result.rotation)
        yield msgspec.json.encode(line) + b"\n"


def _shown(page: Image.Image, rotation: int) -> dict[str, Any]:
    return {"preview": work.preview(page), "size": page.size, "rotation": rotation}


def page_routes(
    reader: Reader, tables: Callable[[], TableReader], forms: work.Forms, lanes: work.Lanes
) -> APIRouter:
    routes = APIRouter(prefix="/page", include_in_schema=False)

    @routes.post("/read")
    async def read(
        file: UploadFile,
        kind: Annotated[Kind, Form()],
        template: UploadFile | None = None,
        picture: UploadFile | None = None,
    ) -> Response:
        text, reference = [await each.read() if each else b"" for each in (template, picture)]

        def prepare() -> BatchReader[Any]:
            if kind == "form":
                return forms.prepared(text, reference)
            return reader if kind == "numbers" else tables()

        lines = lanes.steps(_read(prepare, kind, text.decode(errors="replace"), await file.read()))
        first = await anext(lines)  # A refusal comes before the answer starts.

        async def every() -> AsyncIterator[bytes]:
            yield first
            async for line in lines:
                yield line

        return StreamingResponse(every(), media_type="application/jsonl")

    @routes.post("/review")
    async def review(request: Request) -> Response:
        return await run_in_threadpool(_review, await request.body())

    @routes.post("/export")
    async def export(
        request: Request, format: Literal["csv", "xlsx", "jsonl", "values"]
    ) -> Response:
        return await run_in_threadpool(_export, await request.body(), format)

    @routes.post("/lessons")
    async def lessons(request: Request) -> Response:
        async with request.form(max_files=MAX_LESSONS, max_fields=MAX_LESSONS) as form:
            chunks = await run_in_threadpool(
                lessons_zip, form.getlist("picture"), form.getlist("text")
            )
        return StreamingResponse(chunks, media_type="application/zip")

    @routes.post("/picture")
    async def show_picture(file: UploadFile) -> Response:
        def job(content: bytes) -> work.Answer:
            page = first_page(content)
            turns = reader.pipeline.upright(page, TELLING_LINES)[0].layout.page.turns
            return [_shown(page, 90 * turns)]

        return work.as_json((await lanes.run(file, job, slow=True))[0])

    @routes.post("/template/write")
    async def write_template(request: Request) -> Response:
        text = template_toml(work.decoded(await request.body(), dict[str, Any], "a template"))
        await run_in_threadpool(_template, text)
        return work.as_json(text)

    @routes.post("/template/open")
    async def open_template(request: Request) -> Response:
        content = await request.body()
        await run_in_threadpool(parse_template, content, "The template", b"")
        return work.as_json(tomllib.loads(content.decode("utf-8-sig")))

    return routes
