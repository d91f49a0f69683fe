"""Results that can be saved as a report, and that show it in a notebook."""

import html
from abc import ABC, abstractmethod

from inkdigit.runtime.files import StrPath, write_file

FRAME_STYLE = "width:100%;height:640px;border:0;background:#fff"


class Reportable(ABC):
    @abstractmethod
    def to_html(self) -> str: ...

    def save_report(self, path: StrPath) -> None:
        write_file(path, self.to_html())

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles do not reach the notebook's own."""
        page = html.escape(self.to_html())
        return f'<iframe sandbox style="{FRAME_STYLE}" srcdoc="{page}"></iframe>'
