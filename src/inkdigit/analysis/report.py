"""Self-contained HTML reports."""

import base64
import functools
import io
import math
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import matplotlib
import numpy as np
from PIL import Image

from inkdigit.analysis import figures, galleries, inside
from inkdigit.analysis.plotting.canvas import Figure, kept_from_pyplot
from inkdigit.analysis.scores import Scores
from inkdigit.datasets.dataset import Images
from inkdigit.model.combine import networks_in
from inkdigit.model.recipe import Recipe, recipe_of
from inkdigit.runtime.files import ASSETS

SPRITE_COLUMNS = 100
FINE_SPRITE = 2000  # Larger galleries get four shades of grey, to keep a report under 10 MB.
MOST_DIAGRAMS = 4


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=_svg, sprite=_sprite, n="{:,}".format, percent="{:.2%}".format)
    environment.globals.update(
        figures=figures, galleries=galleries, inside=inside, SPRITE_COLUMNS=SPRITE_COLUMNS
    )
    return environment


def render(template: str, **values: Any) -> str:
    with kept_from_pyplot():
        return _environment().get_template(template).render(values)


def model_report(splits: Sequence[Scores], metrics: Mapping[str, Any] | None) -> str:
    """One model's scores, with the split that leads first. `metrics` is its run, if it has one."""
    scores = splits[0]
    recipes = [recipe_of(each.recipe) for _, each in networks_in(scores.metadata) if each.recipe]
    singles = [recipe for recipe in recipes if isinstance(recipe, Recipe)]
    by_layers = {recipe.layers: recipe for recipe in singles}
    kinds = Counter(recipe.layers for recipe in singles).most_common(MOST_DIAGRAMS)
    each_class = max(1, 20 // len(scores.classes))
    return render(
        "model.html",
        scores=scores,
        splits=splits,
        metrics=metrics,
        networks=[(by_layers[layers], count) for layers, count in kinds],
        some_right=lambda of: galleries.some_of_each(
            of.split.labels, np.flatnonzero(of.right), each_class
        ),
    )


def _svg(figure: Figure) -> str:
    buffer = io.BytesIO()
    # Text stays text, which is quicker to write and lets the browser draw any script.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing from font|Matplotlib currently does not"
        )
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return _data_url("image/svg+xml", buffer)


def _sprite(images: Images) -> str:
    """All of a gallery's digits as one picture, which is far smaller than a picture each."""
    rows = math.ceil(len(images) / SPRITE_COLUMNS)
    cells = np.zeros((rows * SPRITE_COLUMNS, 28, 28), np.uint8)
    cells[: len(images)] = images
    sheet = cells.reshape(rows, SPRITE_COLUMNS, 28, 28).swapaxes(1, 2).reshape(rows * 28, -1)
    picture = Image.fromarray(sheet if len(images) <= FINE_SPRITE else sheet >> 6)
    if len(images) > FINE_SPRITE:
        picture.putpalette(bytes(level for level in (0, 85, 170, 255) for _ in "rgb"))
    buffer = io.BytesIO()
    picture.save(buffer, "png")
    return _data_url("image/png", buffer)


def _data_url(kind: str, buffer: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
