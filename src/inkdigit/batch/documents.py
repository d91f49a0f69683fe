"""Read the tables in pictures, and the copies of a form."""

import functools
import hashlib

from PIL import Image

from inkdigit.batch.base import BatchReader, failure_of
from inkdigit.batch.printers.forms import FormPrinter
from inkdigit.batch.printers.tables import TablePrinter
from inkdigit.batch.sources import Source
from inkdigit.documents.forms import Form
from inkdigit.documents.results import FormRow, Table, TablePage
from inkdigit.documents.tables import read_tables_on
from inkdigit.documents.template import Template, load_template
from inkdigit.model.file import ModelSource
from inkdigit.runtime.files import StrPath


class TableReader(BatchReader[TablePage]):
    """Holds the models for reading tables. Make one and reuse it; threads may share it.

    Args:
        model: What `teach` wrote, or a classifier to name the digits.
    """

    printer = TablePrinter()

    def __init__(self, model: ModelSource | None = None) -> None:
        super().__init__(model)
        self.pipeline = self.pipeline.for_cells()

    def read(self, source: Source) -> list[Table]:
        """Every table in a picture, document or folder. Raises `InkdigitError` if no page opens.

        Among other pages, one that does not open gives a table with no rows and an `error` status.

        Args:
            source: A file, a folder, a file's bytes, a Pillow image or an array.
        """
        pages = self._read_one(source)
        if all(page.status == "error" for page in pages):
            raise failure_of(pages[0])
        tables = (table for page in pages for table in page.listed())
        return [table for table in tables if table.rows or table.status == "error"]

    def _read_picture(self, picture: Image.Image, clippings: bool) -> TablePage:
        return read_tables_on(self.pipeline, picture, clippings)


class FormReader(BatchReader[FormRow]):
    """Holds a form's template and the models. Make one and reuse it; threads may share it.

    Args:
        template: The TOML file that names the form's fields.
        model: What `teach` wrote, or a classifier to name the digits.
    """

    def __init__(self, template: StrPath | Template, model: ModelSource | None = None) -> None:
        self.template = template if isinstance(template, Template) else load_template(template)
        super().__init__(model)
        self.pipeline = self.pipeline.for_cells()
        self.form = Form(self.template, self.pipeline)
        self.printer = FormPrinter(self.template.fields)
        self._own_files += self.template.files

    def read(self, source: Source) -> list[FormRow]:
        """A row for each page. One that does not open, or is not this form, has an `error` status.

        Args:
            source: A file, a folder, a file's bytes, a Pillow image or an array.
        """
        return self._read_one(source)

    def _read_picture(self, picture: Image.Image, clippings: bool) -> FormRow:
        return self.form.read(picture, clippings)

    def _fingerprint(self) -> str:
        return hashlib.sha256(super()._fingerprint().encode() + self.template.digest).hexdigest()


@functools.cache
def _shipped_reader() -> TableReader:
    return TableReader()


def read_tables(source: Source, model: ModelSource | None = None) -> list[Table]:
    """Every table in a picture, document or folder. Raises `InkdigitError` if no page opens.

    Args:
        source: A file, a folder, a file's bytes, a Pillow image or an array.
        model: What `teach` wrote, or a classifier to name the digits.
    """
    return (_shipped_reader() if model is None else TableReader(model)).read(source)


def read_form(template: StrPath, source: Source, model: ModelSource | None = None) -> list[FormRow]:
    """A row for each page. One that does not open, or is not this form, has an `error` status.

    Args:
        template: The TOML file that names the form's fields.
        source: A file, a folder, a file's bytes, a Pillow image or an array.
        model: What `teach` wrote, or a classifier to name the digits.
    """
    return FormReader(template, model).read(source)
