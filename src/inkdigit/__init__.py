"""Train handwritten-digit recognisers, study their mistakes, and read numbers from pictures."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inkdigit.analysis.evaluation import Comparison as Comparison
    from inkdigit.analysis.evaluation import Evaluation as Evaluation
    from inkdigit.analysis.evaluation import compare as compare
    from inkdigit.analysis.evaluation import evaluate as evaluate
    from inkdigit.combine import ensemble as ensemble
    from inkdigit.data.dataset import Dataset as Dataset
    from inkdigit.data.dataset import Split as Split
    from inkdigit.data.load import load_data as load_data
    from inkdigit.errors import InkdigitError as InkdigitError
    from inkdigit.estimator import DigitClassifier as DigitClassifier
    from inkdigit.exploration import Exploration as Exploration
    from inkdigit.exploration import explore as explore
    from inkdigit.model import Classifier as Classifier
    from inkdigit.model import load_model as load_model
    from inkdigit.prediction import Predictions as Predictions
    from inkdigit.prediction import predict as predict
    from inkdigit.reading.formats import write_readings as write_readings
    from inkdigit.reading.reader import Reader as Reader
    from inkdigit.reading.reader import read as read
    from inkdigit.reading.results import Reading as Reading
    from inkdigit.recipe import Ensemble as Ensemble
    from inkdigit.recipe import Recipe as Recipe
    from inkdigit.recipe import load_recipe as load_recipe
    from inkdigit.recipe import recipes as recipes
    from inkdigit.run_folder import Run as Run
    from inkdigit.training.api import teach as teach
    from inkdigit.training.api import train as train

# Names load on first use, so that each job pays only for the libraries that it needs.
_MODULES = {
    "analysis.evaluation": ("Comparison", "Evaluation", "compare", "evaluate"),
    "combine": ("ensemble",),
    "data.dataset": ("Dataset", "Split"),
    "data.load": ("load_data",),
    "errors": ("InkdigitError",),
    "estimator": ("DigitClassifier",),
    "exploration": ("Exploration", "explore"),
    "model": ("Classifier", "load_model"),
    "prediction": ("Predictions", "predict"),
    "reading.formats": ("write_readings",),
    "reading.reader": ("Reader", "read"),
    "reading.results": ("Reading",),
    "recipe": ("Ensemble", "Recipe", "load_recipe", "recipes"),
    "run_folder": ("Run",),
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
