"""Train handwritten-digit recognisers, study their mistakes, and read numbers from pictures."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inkdigit.analysis.evaluation import Comparison as Comparison
    from inkdigit.analysis.evaluation import Evaluation as Evaluation
    from inkdigit.analysis.evaluation import compare as compare
    from inkdigit.analysis.evaluation import evaluate as evaluate
    from inkdigit.analysis.exploration import Exploration as Exploration
    from inkdigit.analysis.exploration import explore as explore
    from inkdigit.analysis.prediction import Predictions as Predictions
    from inkdigit.analysis.prediction import predict as predict
    from inkdigit.batch.reader import Reader as Reader
    from inkdigit.batch.reader import read as read
    from inkdigit.batch.writers import write_readings as write_readings
    from inkdigit.datasets.dataset import Dataset as Dataset
    from inkdigit.datasets.dataset import Split as Split
    from inkdigit.datasets.load import load_data as load_data
    from inkdigit.model.combine import ensemble as ensemble
    from inkdigit.model.file import Classifier as Classifier
    from inkdigit.model.file import load_model as load_model
    from inkdigit.model.recipe import Ensemble as Ensemble
    from inkdigit.model.recipe import Recipe as Recipe
    from inkdigit.model.recipe import load_recipe as load_recipe
    from inkdigit.model.recipe import recipes as recipes
    from inkdigit.model.run_folder import Run as Run
    from inkdigit.reading.results import Reading as Reading
    from inkdigit.runtime.errors import InkdigitError as InkdigitError
    from inkdigit.training.api import teach as teach
    from inkdigit.training.api import train as train
    from inkdigit.training.classifiers.estimator import DigitClassifier as DigitClassifier

# Names load on first use, so that each job pays only for the libraries that it needs.
_MODULES = {
    "analysis.evaluation": ("Comparison", "Evaluation", "compare", "evaluate"),
    "model.combine": ("ensemble",),
    "datasets.dataset": ("Dataset", "Split"),
    "datasets.load": ("load_data",),
    "runtime.errors": ("InkdigitError",),
    "training.classifiers.estimator": ("DigitClassifier",),
    "analysis.exploration": ("Exploration", "explore"),
    "model.file": ("Classifier", "load_model"),
    "analysis.prediction": ("Predictions", "predict"),
    "batch.writers": ("write_readings",),
    "batch.reader": ("Reader", "read"),
    "reading.results": ("Reading",),
    "model.recipe": ("Ensemble", "Recipe", "load_recipe", "recipes"),
    "model.run_folder": ("Run",),
    "training.api": ("teach", "train"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(set(_HOMES) - {"DigitClassifier"})  # It alone needs an extra to be imported.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'inkdigit' has no attribute {name!r}")
        return getattr(import_module(f"inkdigit.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
