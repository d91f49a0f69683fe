"""Watching a run, comparing recipes over seeds, and auditing labels."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import cli, refusal, rows_of

import inkdigit

STALLING = """
extends = "mlp"
epochs = 3
adapt_length = false
optimiser = { type = "sgd", rate = 1e-9 }
schedule = { type = "plateau", patience = 1, lowest_rate = 0 }
"""


def test_each_epoch_and_each_cut_of_the_rate_is_announced_in_a_pipe(small):
    Path("stalling.toml").write_text(STALLING)
    done = cli("train", "stalling.toml", "--data", small)
    lines = [line for line in done.stderr.splitlines() if "accuracy" in line]
    assert [line[:8] for line in lines] == ["Epoch 1:", "Epoch 2:", "Validati", "Epoch 3:"]
    last = inkdigit.Run(Path("runs/stalling")).metrics["history"][-1]
    assert lines[2].endswith(f"cut to {last['rate']:.3g}.")
    assert f"validation loss {last['validation_loss']:.4f}" in lines[3]
    assert done.stdout.startswith("Validation accuracy")


def test_the_callback_gets_each_members_epochs(small):
    seen = []
    run = inkdigit.train("mlp", data=small, epochs=2, members=2, on_epoch=seen.append)
    assert sorted((each["member"], each["epoch"], each["loss"]) for each in seen) == [
        (number, epoch["epoch"], epoch["loss"])
        for number, member in enumerate(run.metrics["members"], 1)
        for epoch in member["history"]
    ]


def test_a_study_scores_every_run_on_the_same_images_and_resumes(small):
    Path("slow.toml").write_text('extends = "mlp"\nvalidation = 0.2\noptimiser = { rate = 1e-5 }')
    command = "train", "mlp", "slow.toml", "--seeds", "3", "--data", small, "--epochs", "1"
    printed = cli(*command, "--out", "study").stdout
    assert "mlp leads slow" in printed
    assert "which outlasts the seeds" in printed
    runs = sorted(Path("study").glob("slow-seed-*"))
    scored = inkdigit.compare([*runs, "study/mlp-seed-0"], small, split="validation")
    accuracies = [100 * each.accuracy for each in scored.evaluations[:3]]
    assert f"{np.mean(accuracies):.2f} ± {np.std(accuracies, ddof=1):.2f}%" in printed
    assert "mlp leads slow" in Path("study/report.html").read_text()
    assert "finished run" in refusal(*command, "--out", "study")
    assert cli(*command, "--out", "study", "--resume").stdout == printed


def test_a_lead_within_the_seeds_spread_is_not_called_real():
    validation = {"a": [0.991, 0.993, 0.990], "b": [0.992, 0.989, 0.990]}
    (difference,) = inkdigit.Study(Path(), {}, validation, 6000).differences
    assert (difference.better, difference.outlasts_seeds) == ("a", False)
    assert difference.p_value == pytest.approx(0.469, abs=0.002)


def test_evaluate_finds_a_runs_own_splits(weak_run, small):
    for split, name in (("train", "training"), ("validation", "validation"), ("test", "test")):
        done = cli("evaluate", weak_run.folder, "--data", small, "--split", split, "--json")
        (found,) = json.loads(done.stdout)
        assert (found["split"], done.stderr) == (name, "")
        assert found["loss"] == pytest.approx(weak_run.metrics["scores"][name]["loss"])
    assert "other images" in refusal("evaluate", weak_run.folder, "--split", "validation")


def test_an_audit_puts_planted_errors_first_under_their_own_ids(mnist):
    random, images = np.random.default_rng(0), mnist.train.take(slice(1500))
    planted, labels = random.choice(1500, 40, replace=False), images.labels.copy()
    labels[planted] = (labels[planted] + random.integers(1, 10, 40)) % 10
    np.savez("noisy.npz", images=images.images, labels=labels)
    assert "also an input" in refusal("audit", "noisy.npz", "--out", "noisy.npz", status=2)
    cli("audit", "noisy.npz", "--out", "suspects.csv", "--report", "audit.html")
    rows = rows_of(Path("suspects.csv").read_text())[:40]
    found = [row for row in rows if int(row["id"]) in planted]
    assert len(found) >= 32
    assert all(int(row["label"]) == labels[int(row["id"])] for row in rows)
    assert sum(int(row["suggested"]) == images.labels[int(row["id"])] for row in found) >= 30
    assert f"id {rows[0]['id']}<" in Path("audit.html").read_text()
