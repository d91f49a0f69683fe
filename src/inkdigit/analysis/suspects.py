"""The labels of a data set that are likely to be wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inkdigit.analysis.scores import Ids, Scores
from inkdigit.runtime.escaping import as_file_name, as_text, write_csv
from inkdigit.runtime.files import StrPath, text_output
from inkdigit.runtime.outputs import Kind, check_output, start_of
from inkdigit.runtime.reportable import Reportable

HEADER = ("id", "label", "suggested", "confidence")
SUSPECTS = Kind(
    "a file of suspects", lambda path: start_of(path).startswith(",".join(HEADER).encode())
)


@dataclass(frozen=True, repr=False)
class Audit(Scores, Reportable):
    """Each image's probabilities, from a network that did not learn from it."""

    @cached_property
    def suspects(self) -> Ids:
        """The images that are taken for another class, those with the least likely label first."""
        wrong = np.flatnonzero(~self.right)
        return wrong[np.argsort(self.true_chance[wrong], kind="stable")]

    def to_csv(self, path: StrPath | None = None) -> None:
        """Write `id,label,suggested,confidence` for each suspect, the likeliest errors first.

        Args:
            path: The file to write, in place of standard output.
        """
        check_output(path, SUSPECTS)
        ids, names = self.split.ids, [as_text(name) for name in self.classes]
        rows = (
            (
                as_file_name(str(ids[place])),
                names[self.split.labels[place]],
                names[self.predicted[place]],
                f"{self.confidence[place]:.4f}",
            )
            for place in self.suspects
        )
        with text_output(path, for_spreadsheets=True) as file:
            write_csv(file, HEADER, rows)

    def to_html(self) -> str:
        from inkdigit.analysis.report import render

        return render("audit.html", audit=self)

    def __repr__(self) -> str:
        return f"<Audit of {self.data}: {self.errors:,} suspects in {len(self.split):,} images>"
