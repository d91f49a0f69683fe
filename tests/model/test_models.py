import gzip
import hashlib
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import FIXTURES, cli, refusal, rows_of

import inkdigit
from inkdigit.model.graph import Graph, weights_of, with_metadata
from inkdigit.runtime.files import ASSETS

FORMAT_1 = FIXTURES / "format-1"
OFFICIAL_SUMS = {
    "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
}


@pytest.mark.parametrize(("name", "digest"), OFFICIAL_SUMS.items())
def test_the_bundled_mnist_is_the_official_one(name, digest):
    content = gzip.decompress((ASSETS / "mnist" / f"{name}.gz").read_bytes())
    assert hashlib.md5(content).hexdigest() == digest


def test_a_format_1_run_still_opens():
    run = inkdigit.Run(FORMAT_1)
    evaluation = inkdigit.evaluate(run)
    assert evaluation.errors == pytest.approx(run.metrics["test_errors"], abs=2)
    assert "Learning curves" in evaluation.to_html()
    assert inkdigit.load_recipe(FORMAT_1 / "recipe.toml").parameters() == run.metrics["parameters"]


def test_a_format_1_checkpoint_still_resumes():
    shutil.copytree(FORMAT_1, "run", ignore=shutil.ignore_patterns("metrics.json", "*.onnx"))
    resumed = inkdigit.train(out="run", resume=True)
    assert resumed.metrics["history"] == inkdigit.Run(FORMAT_1).metrics["history"]
    assert resumed.metrics["test_accuracy"] > 0.9


def test_plain_onnx_runtime_runs_a_model(run, mnist):
    onnx.checker.check_model(run.folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(run.folder / "model.onnx")
    (probabilities,) = session.run(["probabilities"], {"image": mnist.test.images[:5]})
    assert probabilities.argmax(1).tolist() == [7, 2, 1, 0, 4]
    np.testing.assert_allclose(probabilities.sum(1), 1, rtol=1e-5)


def test_bad_model_files_each_get_one_line(run):
    Path("cut.onnx").write_bytes(run.model.content[:5000])
    Path("newer.onnx").write_bytes(with_metadata(run.model, format_version=3, kind="novel"))
    assert "truncated" in refusal("evaluate", "cut.onnx")
    assert "Upgrade" in refusal("evaluate", "newer.onnx")
    assert "No such file" in refusal("evaluate", "missing.onnx")
    assert "is a recogniser" in refusal("evaluate", ASSETS / "models" / "recogniser.onnx")
    onnx.save(onnx.load_from_string(run.model.content), "apart.onnx", save_as_external_data=True)
    Path("elsewhere").mkdir()
    assert "weights in another file" in refusal("evaluate", "../apart.onnx", cwd="elsewhere")


def test_evaluate_and_predict_agree(run, mnist):
    (result,) = json.loads(cli("evaluate", run.folder, "--json").stdout)
    rows = rows_of(cli("predict", "mnist", "--model", run.folder, "--probabilities").stdout)
    assert [row["ImageId"] for row in rows[:2]] == ["1", "2"]
    assert float(rows[0]["p_7"]) > 0.9
    wrong = np.array([int(row["Label"]) for row in rows]) != mnist.test.labels
    assert wrong.sum() == result["errors"] == 10_000 - np.trace(result["confusion"])


def test_the_shipped_models_are_small_and_general_is_the_default(mnist):
    assert sum(path.stat().st_size for path in (ASSETS / "models").iterdir()) < 15e6
    assert np.mean(np.array(inkdigit.predict("mnist").labels, int) == mnist.test.labels) > 0.99


def test_an_ensemble_scores_what_the_comparison_foretold(run, weak_run):
    cli("ensemble", run.folder, weak_run.folder, "--out", "both.onnx")
    comparison = inkdigit.compare([run, weak_run])
    assert inkdigit.evaluate("both.onnx").errors == comparison.ensemble.errors
    (pair,) = comparison.pairs
    assert len(pair.shared) + len(pair.only_second) == comparison.evaluations[1].errors
    assert pair.p_value < 1e-6
    assert "also an input" in refusal(
        "ensemble", "both.onnx", "general", "--out", "both.onnx", status=2
    )


def test_models_with_different_classes_refuse_to_combine(run):
    Path("letters.onnx").write_bytes(with_metadata(run.model, classes=tuple("abcdefghij")))
    assert "different classes" in refusal("ensemble", run.folder, "letters.onnx", "--out", "x.onnx")


def test_evaluate_says_when_it_saw_the_images_in_training(weak_run, run, mnist):
    mixed = mnist.train.take(slice(1900, 2200))
    np.savez("mixed.npz", images=mixed.images, labels=mixed.labels)
    assert "had 100 of these 300" in cli("evaluate", weak_run.folder, "--data", "mixed.npz").stderr
    assert inkdigit.evaluate(run, "mixed.npz").seen_in_training == 300
    assert inkdigit.evaluate(run).seen_in_training == 0


@pytest.mark.parametrize(
    ("shape", "ending", "brightest", "opset"),
    [
        (["N", 784], "Softmax", 1, 17),
        ([1, 1, 28, 28], "LogSoftmax", 1, 20),
        ([4, 784], "Identity", 1, 11),
        (["N", 28, 28, 1], "Identity", 255, 13),
    ],
)
def test_other_tools_models_work_as_ours_do(weak_run, shape, ending, brightest, opset):
    graph, ours = Graph(), weights_of(weak_run.model)
    graph.opsets[""] = opset
    first, first_bias, second, second_bias = map(graph.constant, ours.values())
    value = graph.node("Div", graph.node("Flatten", "input"), graph.constant(brightest))
    value = graph.node("Relu", graph.node("Gemm", value, first, first_bias, transB=1))
    value = graph.node("Gemm", value, second, second_bias, transB=1)
    temperature = graph.constant(weak_run.model.metadata.calibration["temperature"])
    graph.node(ending, graph.node("Div", value, temperature), name="output")
    describe = onnx.helper.make_tensor_value_info
    ends = describe("input", 1, shape), describe("output", 1, [shape[0], 10])
    Path("theirs.onnx").write_bytes(graph.serialise(ends[:1], ends[1:]))
    assert inkdigit.evaluate("theirs.onnx").errors == pytest.approx(
        inkdigit.evaluate(weak_run).errors, abs=2
    )
    images = inkdigit.load_data().test.images[:70]
    expected = weak_run.model.run(images)
    assert inkdigit.predict(images, "theirs.onnx").probabilities == pytest.approx(
        expected, abs=1e-4
    )
    inkdigit.ensemble(["theirs.onnx", weak_run, "theirs.onnx"], "all.onnx")
    assert inkdigit.load_model("all.onnx").run(images) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(inkdigit.InkdigitError, match="not made by inkdigit"):
        inkdigit.train(start_from="theirs.onnx")


def test_the_estimator_works_in_scikit_learn(mnist):
    images = mnist.train.images[:1500].reshape(-1, 784)
    names = np.char.add("n", (mnist.train.labels[:1500] * 3).astype(str))  # n12 sorts before n3.
    digits = inkdigit.DigitClassifier("quick", epochs=4)
    pipeline = make_pipeline(FunctionTransformer(lambda pixels: pixels / 255), digits)
    assert cross_val_score(pipeline, images, names, cv=2).min() > 0.8
    search = GridSearchCV(digits, {"epochs": [0.01, 4]}, cv=2).fit(images, names)
    assert search.best_params_ == {"epochs": 4}
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    assert (copy.classes_[copy.predict_proba(images).argmax(1)] == names).mean() > 0.9
    with pytest.raises(ValueError, match="729 features"):
        copy.predict(images[:, :729])
