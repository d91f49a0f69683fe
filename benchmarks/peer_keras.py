"""The classic tutorial networks in Keras on TensorFlow, with its defaults.

`pair` times part of an epoch of `cnn-dropout` and `cnn-deep` and scales it to their 15 epochs,
leaving out Keras's start-up and validation. `predict` times `cnn`. Prints one JSON object.
"""

import json
import sys
import time

import keras
import numpy as np
import tensorflow as tf
from keras.layers import BatchNormalization, Conv2D, Dense, Dropout, Flatten, MaxPool2D

from inkdigit.data.load import load_data

BATCH, EPOCHS, IMAGES = 64, 15, 54_000


def conv(filters: int) -> Conv2D:
    return Conv2D(filters, 3, activation="relu")


def cnn(dropout: bool) -> list[keras.Layer]:
    body = [conv(32), MaxPool2D(), conv(64), MaxPool2D(), conv(64), Flatten()]
    return [*body, *([Dropout(0.5)] if dropout else []), Dense(64, "relu")]


def cnn_deep() -> list[keras.Layer]:
    return [
        *(conv(64), conv(64), MaxPool2D(), BatchNormalization()),
        *(conv(128), conv(128), MaxPool2D(), BatchNormalization()),
        *(conv(256), MaxPool2D(), Flatten(), BatchNormalization(), Dense(512, "relu")),
    ]


def compiled(layers: list[keras.Layer]) -> keras.Model:
    model = keras.Sequential([keras.Input((28, 28, 1)), *layers, Dense(10, "softmax")])
    model.compile("rmsprop", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def pair(images: np.ndarray, labels: np.ndarray, steps: int = 120) -> dict[str, float]:
    augment = keras.Sequential(
        [
            keras.layers.RandomRotation(10 / 360),
            keras.layers.RandomTranslation(0.1, 0.1),
            keras.layers.RandomZoom(0.1, 0.1),
        ]
    )
    batches = tf.data.Dataset.from_tensor_slices((images, labels)).batch(BATCH)
    batches = batches.map(lambda x, y: (augment(x, training=True), y)).prefetch(2)
    seconds = 0.0
    for layers in (cnn(dropout=True), cnn_deep()):
        model = compiled(layers)
        model.fit(batches.take(5), verbose=0, shuffle=False)
        started = time.perf_counter()
        model.fit(batches.take(steps), verbose=0, shuffle=False)
        seconds += (time.perf_counter() - started) * EPOCHS * IMAGES / (steps * BATCH)
    return {"train_seconds": seconds}


def predict(images: np.ndarray) -> dict[str, float]:
    model = compiled(cnn(dropout=False))
    rates = {}
    for name, batch in (("default", 32), ("batch_512", 512)):
        model.predict(images[:1024], batch, verbose=0)
        started = time.perf_counter()
        model.predict(images, batch, verbose=0)
        rates[name] = len(images) / (time.perf_counter() - started)
    return rates


if __name__ == "__main__":
    train = load_data().train
    pixels = train.images[..., None] / np.float32(255)
    print(json.dumps(pair(pixels, train.labels) if sys.argv[1] == "pair" else predict(pixels)))
