import os
import signal

import numpy as np
import pytest
from support import serving

import inkdigit

# Tests run two at a time, so PyTorch's second thread would mostly wait for a core.
os.environ["MKL_NUM_THREADS"] = "1"
# A shell's background jobs ignore Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def mnist():
    return inkdigit.load_data()


@pytest.fixture(scope="session")
def small(mnist, tmp_path_factory):
    """An npz with 2,000 training and 500 test images."""
    path = tmp_path_factory.mktemp("data") / "small.npz"
    train, test = mnist.train.take(slice(2000)), mnist.test.take(slice(500))
    np.savez(
        path, x_train=train.images, y_train=train.labels, x_test=test.images, y_test=test.labels
    )
    return path


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """The quick recipe, trained on all of MNIST."""
    return inkdigit.train("quick", out=tmp_path_factory.mktemp("runs") / "quick")


@pytest.fixture(scope="session")
def weak_run(small, tmp_path_factory):
    return inkdigit.train("mlp", data=small, epochs=2, out=tmp_path_factory.mktemp("runs") / "mlp")


@pytest.fixture(scope="session")
def reader():
    return inkdigit.Reader()


@pytest.fixture
def _commands_on_two_cores(monkeypatch):
    monkeypatch.setenv("MKL_NUM_THREADS", "2")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def server():
    """The address of a real `inkdigit serve`."""
    with serving() as (address, process):
        yield address
        process.terminate()
        assert process.stderr.read() == ""
