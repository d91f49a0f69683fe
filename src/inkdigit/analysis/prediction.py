"""Name each image of a data set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from inkdigit.datasets.load import DataSource, load_part
from inkdigit.model.file import GENERAL, Floats, ModelSource
from inkdigit.model.foreign import load_any_classifier, notes_on
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.escaping import as_file_name, as_text, write_csv
from inkdigit.runtime.files import StrPath, text_output
from inkdigit.runtime.outputs import Kind, check_output, start_of

PREDICTIONS = Kind(
    "a file of predictions", lambda path: start_of(path).startswith(b"ImageId,Label")
)


@dataclass(frozen=True, repr=False)
class Predictions:
    """A classifier's answers for a set of images."""

    probabilities: Floats  # [N, classes]
    classes: tuple[str, ...]
    files: Sequence[str] = ()
    notes: tuple[str, ...] = ()
    keys: Sequence[str] = ()  # A table's own column of ids.

    @property
    def labels(self) -> list[str]:
        """The likeliest class of each image."""
        return [self.classes[index] for index in self.probabilities.argmax(1).tolist()]

    def to_csv(self, path: StrPath | None = None, *, probabilities: bool = False) -> None:
        """Write `ImageId,Label`, to standard output if there is no path.

        Ids are a table's own or the pictures' names. Otherwise they count from 1, as Kaggle wants.

        Args:
            path: The file to write.
            probabilities: Add a column for each class.
        """
        header = ["ImageId", "Label", *(f"p_{name}" for name in self.classes if probabilities)]
        check_output(path, PREDICTIONS)
        with text_output(path, for_spreadsheets=True) as file:
            write_csv(file, header, self._rows(probabilities))

    def _rows(self, probabilities: bool) -> Iterator[list[object]]:
        for index, label in enumerate(self.labels):
            name = (
                as_file_name(self.files[index])
                if self.files
                else as_text(self.keys[index])
                if self.keys
                else index + 1
            )
            values = self.probabilities[index].tolist() if probabilities else ()
            yield [name, as_text(label), *(f"{value:.6f}" for value in values)]

    def __repr__(self) -> str:
        return f"<Predictions for {len(self.probabilities):,} images>"


@checked
def predict(data: DataSource, model: ModelSource = GENERAL) -> Predictions:
    """Classify a source's test images, or all of its images if it has no test split.

    Args:
        data: Anything that `load_data` takes. It needs no labels.
        model: A model file, a run folder or a classifier. It may be another tool's ONNX file.
    """
    classifier, part = load_any_classifier(model), load_part(data)
    notes = (*part.notes, *notes_on(classifier))
    return Predictions(
        classifier.run(part.images), classifier.classes, part.files, notes, part.keys
    )
