"""Pack checked pictures and their texts into a zip for `teach`."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from starlette import datastructures

from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import as_text, write_csv

MAX_LESSONS = 20_000


def lessons_zip(pictures: Sequence[object], texts: Sequence[object]) -> Iterator[bytes]:
    """Pictures and a labels.csv, as `teach` takes them."""
    file, rows = tempfile.TemporaryFile(), []  # noqa: SIM115 - the chunks' iterator closes it.
    with zipfile.ZipFile(file, "w") as archive:
        for number, (picture, text) in enumerate(zip(pictures, texts, strict=False), 1):
            if isinstance(picture, datastructures.UploadFile) and isinstance(text, str):
                stem = re.sub(r"[^\w-]+", "_", Path(picture.filename or "").stem)[:50]
                rows.append((f"{number:04}-{stem}.jpg", as_text(text)))
                archive.writestr(rows[-1][0], picture.file.read())
        table = io.StringIO()
        write_csv(table, ("file", "text"), rows)
        archive.writestr("labels.csv", table.getvalue())
    if not len(rows) == len(pictures) == len(texts):
        file.close()
        raise InkdigitError("Send one `text` field for each `picture` file.")

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(partial(file.read, 1 << 20), b"")

    return chunks()
