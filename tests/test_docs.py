"""The manual says what the code does."""

import ast
import json
import re
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from PIL import Image
from support import ROOT, SAMPLE

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_SLURM = "dask_jobqueue"
# From the top down. A part imports only those after it.
PARTS = (
    "cli",
    "web",
    "training",
    "analysis",
    "batch",
    "documents",
    "reading",
    "model",
    "datasets",
    "pictures",
    "runtime",
)


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return [textwrap.dedent(block) for block in blocks if NEEDS_SLURM not in block]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_a_pages_python_examples_run_in_order(page):
    Path("scans").mkdir()
    for name in ("photo.jpg", "scans/1.jpg"):
        shutil.copy(SAMPLE, name)
    with Image.open(SAMPLE) as sample:
        sample.save("forms.pdf")
    shutil.copy(SAMPLE.with_name("sample-table.jpg"), "table.jpg")
    shutil.copytree(SAMPLE.with_name("sample-form"), ".", dirs_exist_ok=True)
    names = {}
    for example in examples(page):
        exec(example, names)
    assert "inkdigit" in names


def test_the_tutorials_notebook_runs(small):
    cells = json.loads((ROOT / "docs/tutorial.ipynb").read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    shorter = code.replace('EPOCHS = "mnist", None', f"EPOCHS = {str(small)!r}, 1")
    printed = subprocess.check_output([sys.executable, "-c", shorter], text=True)
    assert int(re.search(r"first 20 suspects: (\d+)", printed)[1]) >= 12
    assert printed.endswith("in 500 test images\n")


def test_the_reference_is_what_the_code_gives_today():
    for path, text in runpy.run_path(ROOT / "docs/make_reference.py")["pages"]().items():
        assert path.read_text("utf-8") == text, "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_imports_run_downwards():
    upward = set()
    for rank, part in enumerate(PARTS):
        for path in (ROOT / "src/inkdigit" / part).rglob("*.py"):
            imports = (
                n
                for n in ast.walk(ast.parse(path.read_text("utf-8")))
                if isinstance(n, ast.ImportFrom)
            )
            upward |= {
                (path.name, n.module)
                for n in imports
                if n.module.startswith(tuple(f"inkdigit.{p}" for p in PARTS[:rank]))
            }
    # If PyTorch is installed, `explore` shows augmentation and a run gives its network.
    assert upward == {
        ("exploration.py", "inkdigit.training.classifiers.augment"),
        ("run_folder.py", "inkdigit.training.classifiers.restore"),
    }
