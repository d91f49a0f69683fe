"""The routes."""

import mimetypes
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from fastapi import FastAPI, Query, Request, Response, UploadFile
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool

from inkdigit.batch.documents import TableReader
from inkdigit.batch.reader import Reader
from inkdigit.documents.results import FormRow, Table
from inkdigit.reading.results import Reading
from inkdigit.reading.transcript import OK_CONFIDENCE
from inkdigit.runtime.errors import InkdigitError, LimitError
from inkdigit.web import work
from inkdigit.web.guard import LOCAL_NAMES, Guard
from inkdigit.web.page import page_routes

STATIC = Path(__file__).parent / "static"
# Windows takes these from its registry, where a wrong one would stop the page's scripts.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")
mimetypes.add_type("text/html", ".html")
(READINGS_SCHEMA, TABLES_SCHEMA, ROWS_SCHEMA), SCHEMAS = msgspec.json.schema_components(
    [list[Reading], list[Table], list[FormRow]], ref_template="#/components/schemas/{name}"
)
READINGS = {"application/json": {"schema": READINGS_SCHEMA}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"description": "A reading for each page.", "content": READINGS},
    400: {"description": "The file cannot be read. `detail` gives the cause."},
    413: {"description": "Past the limit on bytes, pixels or pages."},
    503: {"description": "Too many requests are waiting. Try again."},
}


def create_app(reader: Reader, names: tuple[str, ...] | None = LOCAL_NAMES) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts, so they are off.
    app = FastAPI(title="inkdigit", version=version("inkdigit"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, names=names)
    lanes, forms = work.Lanes(), work.Forms(reader.model)
    tables = cache(partial(TableReader, reader.model))  # Not every classifier can read cells.

    @app.exception_handler(InkdigitError)
    async def explain_failure(request: Request, error: InkdigitError) -> Response:
        return JSONResponse({"detail": str(error)}, 413 if isinstance(error, LimitError) else 400)

    @app.get("/api/health")
    async def health() -> dict[str, str | float]:
        return {"status": "ok", "ok_confidence": OK_CONFIDENCE}

    @app.post("/api/read", responses=RESPONSES)
    async def read(
        file: UploadFile,
        previews: Annotated[bool, Query(description="Add each page as a JPEG data URL.")] = False,
    ) -> Response:
        """Read the numbers in a picture or document."""
        return work.as_json(
            await lanes.run(file, partial(work.read, reader, file.filename or "", previews))
        )

    @app.post("/api/table", responses=RESPONSES | _gives("Each table.", TABLES_SCHEMA))
    async def table(file: UploadFile) -> Response:
        """Read the tables in a picture or document."""

        def job(content: bytes) -> work.Answer:
            return work.read_documents(tables(), file.filename or "", content)

        return work.as_json(await lanes.run(file, job, slow=True))

    @app.post("/api/form", responses=RESPONSES | _gives("A row for each page.", ROWS_SCHEMA))
    async def form(template: UploadFile, picture: UploadFile, file: UploadFile) -> Response:
        """Read copies of a form. `picture` stands for the one that the `template` names."""

        def job(content: bytes) -> work.Answer:
            form = forms.prepared(template.file.read(), picture.file.read())
            return work.read_documents(form, file.filename or "", content)

        return work.as_json(await lanes.run(file, job, slow=True))

    @app.post("/api/explain", responses=RESPONSES)
    async def explain(file: UploadFile) -> Response:
        """Read one picture, adding `digits`: each in MNIST form, with its probabilities."""
        return work.as_json(await lanes.run(file, partial(work.explain, reader)))

    @app.post("/api/export", openapi_extra={"requestBody": {"content": READINGS}})
    async def export(request: Request, format: Literal["csv", "xlsx"] = "csv") -> Response:
        """Turn a list of readings into a table."""
        body = await request.body()
        readings = await run_in_threadpool(work.decoded, body, list[Reading], "a list of readings")
        return await run_in_threadpool(work.exported, reader.printer, readings, format)

    app.include_router(page_routes(reader, tables, forms, lanes))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    app.mount("/static", StaticFiles(directory=STATIC))
    app.openapi()["components"]["schemas"].update(SCHEMAS)
    return app


def _gives(description: str, schema: dict[str, Any]) -> dict[int | str, dict[str, Any]]:
    return {200: {"description": description, "content": {"application/json": {"schema": schema}}}}
