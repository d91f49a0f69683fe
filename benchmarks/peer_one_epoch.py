"""The fastest public recipe to 99% (tuomaso/train_mnist_fast), written from its description.

Like the original it is a whole script: load, train, test. Unlike it, it keeps the data in one
tensor with no DataLoader, which only makes it faster. It takes `SEED [NPZ]` and prints one
JSON object.
"""

import json
import sys
import time

import numpy as np
import peer_mnist
import torch
from torch import nn

BATCH = 256


def main(seed: int, npz: str | None = None) -> None:
    torch.manual_seed(seed)
    (train, labels), (test, answers) = peer_mnist.load("train"), peer_mnist.load("t10k")
    if npz is not None:
        train, labels = (np.load(npz)[name] for name in ("images", "labels"))
    train, test = (torch.tensor(images).unsqueeze(1).float() for images in (train, test))
    mean, spread = train.mean(), train.std()
    train, test = (train - mean) / spread, (test - mean) / spread
    labels = torch.tensor(labels)
    network = nn.Sequential(
        *(nn.Conv2d(1, 24, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(24, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(800, 256), nn.ReLU(), nn.Linear(256, 10)),
    )
    batches = torch.randperm(len(train)).split(BATCH)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.7, 0.9))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.01, total_steps=len(batches), cycle_momentum=False
    )
    started = time.perf_counter()
    for batch in batches:
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(train[batch]), labels[batch]).backward()
        optimiser.step()
        schedule.step()
    seconds = time.perf_counter() - started
    with torch.no_grad():
        predicted = torch.cat([network(part).argmax(1) for part in test.split(BATCH)])
    accuracy = float((predicted.numpy() == answers).mean())
    print(json.dumps({"seconds": seconds, "test_accuracy": accuracy}))


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
