"""Bare files for apps."""

from pathlib import Path

import numpy as np
import onnxruntime
from support import cli, refusal

import inkdigit


def test_an_exported_file_runs_in_plain_onnx_runtime_and_int8_is_a_third_of_it(run, mnist):
    cli("export", run.folder, "--out", "bare.onnx")
    cli("export", run.folder, "--out", "small.onnx", "--int8")
    assert Path("bare.onnx").stat().st_size > 3 * Path("small.onnx").stat().st_size
    images = mnist.train.images[:2000]
    bare, small = (
        onnxruntime.InferenceSession(name).run(None, {"image": images})[0]
        for name in ("bare.onnx", "small.onnx")
    )
    assert np.allclose(bare, run.model.run(images), atol=1e-5)
    assert (bare.argmax(1) != small.argmax(1)).sum() <= 4
    metadata = inkdigit.load_model("small.onnx").metadata
    assert (metadata.classes, metadata.recipe, metadata.seen.hashes) == (mnist.classes, {}, b"")


def test_export_replaces_only_an_export(run):
    run.model.save("mine.onnx")
    assert "Move it" in refusal("export", "general", "--out", "mine.onnx", status=2)
    for _ in range(2):
        inkdigit.export(inkdigit.ensemble([run, "general"]), "both.onnx", int8=True)


def test_mnist_form_undoes_scale_place_and_polarity(mnist):
    large = np.pad(mnist.test.images[:100].repeat(3, 1).repeat(3, 2), ((0, 0), (40, 0), (0, 25)))
    formed = inkdigit.mnist_form(~large)
    assert (formed.shape, formed.dtype) == ((100, 28, 28), np.uint8)
    assert (inkdigit.load_model().run(formed).argmax(1) == mnist.test.labels[:100]).mean() >= 0.98
