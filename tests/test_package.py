"""The built wheel, outside the checkout and without the extras."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, SAMPLE_TEXT

EXTRAS = (
    "torch",
    "safetensors",
    "skimage",
    "scipy",
    "rapidfuzz",
    "sklearn",
    "fastapi",
    "uvicorn",
    "python_multipart",
    "dask",
    "distributed",
)
LAUNCH = f"""
import os, sys
sys.modules.update(dict.fromkeys({EXTRAS}))  # Importing any of these now fails.
import inkdigit.cli
assert inkdigit.__file__.startswith(os.environ["PYTHONPATH"])
inkdigit.cli.main()
"""


@pytest.fixture(scope="module")
def base_install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)

    def command(*arguments):
        environment = os.environ | {"PYTHONPATH": str(folder)}
        arguments = [argument.format(folder) for argument in arguments]
        return subprocess.run(
            [sys.executable, "-c", LAUNCH, *arguments],
            env=environment,
            capture_output=True,
            text=True,
        )

    return command


def test_the_base_install_reads_evaluates_predicts_and_reports(base_install):
    assert SAMPLE_TEXT in base_install("read", "{}/inkdigit/assets/sample.jpg").stdout
    assert "18.2" in base_install("table", "{}/inkdigit/assets/sample-table.jpg").stdout
    form = "{}/inkdigit/assets/sample-form/"
    assert (
        base_install("form", form + "template.toml", form + "copies", "--out", "a.xlsx").returncode
        == 0
    )
    assert base_install("predict", "mnist").stdout.startswith("ImageId,Label\n1,7\n")
    assert base_install("ensemble", "general", "general", "--out", "two.onnx").returncode == 0
    assert "99." in base_install("evaluate", "two.onnx", "--report", "model.html").stdout
    assert base_install("explore", "--report", "data.html").returncode == 0
    assert "Confusion matrix" in Path("model.html").read_text()
    assert "<code>train</code> extra" in Path("data.html").read_text()


@pytest.mark.parametrize(
    ("command", "extra"),
    [("train", "train"), ("serve", "web"), ("read a.png --cluster 127.0.0.1:1", "cluster")],
)
def test_the_base_install_names_the_missing_extra(base_install, command, extra):
    done = base_install(*command.split())
    (line,) = done.stderr.splitlines()
    assert (done.returncode, f".[{extra}]" in line) == (1, True)
    assert not list(Path().iterdir())
