"""Results that can be saved as a report, and that show it in a notebook."""

import html
from abc import ABC, abstractmethod

from inkdigit.runtime.files import StrPath, write_file
from inkdigit.runtime.outputs import Kind, check_output, start_of

FRAME_STYLE = "width:100%;height:640px;border:0;background:#fff"
REPORT_STYLE = (
    b"color: #1c2330; background: #fff; max-width: 58rem"  # Every release's reports have it.
)
REPORT = Kind("one of inkdigit's reports", lambda path: REPORT_STYLE in start_of(path))


class Reportable(ABC):
    @abstractmethod
    def to_html(self) -> str: ...

    def save_report(self, path: StrPath) -> None:
        """Write the report as one self-contained HTML file.

        Args:
            path: Where to write it. It may replace an earlier report, but no other file.
        """
        check_output(path, REPORT)
        write_file(path, self.to_html())

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles do not reach the notebook's own."""
        page = html.escape(self.to_html())
        return f'<iframe sandbox style="{FRAME_STYLE}" srcdoc="{page}"></iframe>'
