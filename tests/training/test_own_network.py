"""A user's own PyTorch module, and a run's network as one."""

from pathlib import Path

import pytest
import torch
from torch import nn
from torch.nn import functional

import inkdigit


class Net(nn.Module):
    """As people write them: with `view`, dropout, a frozen layer and one that is never called."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.norm = nn.Conv2d(1, 8, 5), nn.BatchNorm2d(8).requires_grad_(False)
        self.dense, self.unused = nn.Linear(8 * 6 * 6, 10), nn.Linear(3, 3)

    def forward(self, x):
        x = functional.max_pool2d(self.norm(self.conv(x)).relu(), 4).view(-1, 8 * 6 * 6)
        return functional.log_softmax(self.dense(functional.dropout(x, 0.1, self.training)), 1)


def answers(network, images):
    with torch.no_grad():
        return network(torch.tensor(images)[:, None] / 255).argmax(1).tolist()


def test_a_module_trains_resumes_and_comes_back(small, mnist, weak_run):
    mine, images = Net(), mnist.test.images[:50]
    run = inkdigit.train(mine, data=small, epochs=6)
    assert run.metrics["validation_accuracy"] > 0.75
    assert torch.equal(mine.dense.weight, Net().dense.weight)
    assert answers(run.network(), images) == run.model.run(images).argmax(1).tolist()
    assert isinstance(run.network(), Net)
    assert Path(__file__).name.encode() not in run.model.content
    assert "filter 7" in run.to_html()
    assert inkdigit.evaluate(inkdigit.ensemble([weak_run, run]), small).accuracy > 0.75

    def interrupt(epoch):
        if epoch["epoch"] == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inkdigit.train(mine, data=small, epochs=6, out="again", on_epoch=interrupt)
    with pytest.raises(inkdigit.InkdigitError, match="Give it to `train` as `network`"):
        inkdigit.train(out="again", resume=True)
    inkdigit.train(Net(), out="again", resume=True)
    stored = inkdigit.Run(Path("again"))
    with pytest.raises(inkdigit.InkdigitError, match="Give a new Net"):
        stored.network()
    assert torch.equal(stored.network(Net()).dense.weight, run.network().dense.weight)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (nn.Linear(784, 10), r"fails on pixels \[2, 1, 28, 28\]"),
        (nn.Sequential(nn.Flatten(), nn.Linear(784, 9)), r"logits \[2, 10\], and gave \[2, 9\]"),
        (nn.Flatten(), "no parameters"),
        (Net, "must be a torch.nn.Module, not type"),
    ],
)
def test_an_unfit_module_is_refused_before_a_run_starts(small, network, message):
    with pytest.raises(inkdigit.InkdigitError, match=message):
        inkdigit.train(network, data=small)
    assert not Path("runs").exists()


def test_a_network_that_reads_row_by_row_gets_its_report(small):
    class ByRows(nn.Linear):
        def forward(self, x):
            return super().forward(x[:, 0].transpose(0, 1)).mean(0)  # The batch comes second.

    assert "Looking inside" in inkdigit.train(ByRows(28, 10), data=small, epochs=0.1).to_html()


def test_a_recipes_run_gives_its_network(weak_run, mnist):
    images = mnist.test.images[:50]
    assert answers(weak_run.network(), images) == weak_run.model.run(images).argmax(1).tolist()
