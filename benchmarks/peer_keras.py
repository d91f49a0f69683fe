"""The classic tutorial networks in Keras on TensorFlow, with its defaults. Prints one JSON object.

`train NAME IMAGES POLICY` times that many images, after a warm-up and without validation.
`pair` does so for `cnn-dropout` and `cnn-deep`, and scales it to their 15 epochs.
`predict [NPZ]` times `cnn` on MNIST's training images, or on that file's.
"""

import json
import sys
import time

import keras
import numpy as np
import peer_mnist
import tensorflow as tf
from keras import layers
from keras.layers import BatchNormalization, Dense, Dropout, Flatten, MaxPool2D

PAIR_IMAGES = 15 * 54_000
SETTINGS = {  # Batch size, and degrees of rotation if there is augmentation.
    "mlp": (128, 0),
    "cnn": (128, 0),
    "cnn-dropout": (64, 10),
    "cnn-deep": (64, 10),
    "column": (1024, 30),
}


def conv(filters: int, size: int = 3) -> keras.Layer:
    return layers.Conv2D(filters, size, activation="relu")


def body(name: str) -> list[keras.Layer]:
    if name == "mlp":
        return [Flatten(), Dense(512, "relu")]
    if name == "column":
        convolutions = [conv(20, 4), MaxPool2D(), conv(40, 5), MaxPool2D(3), Flatten()]
        return [*convolutions, Dropout(0.15), Dense(200, "relu"), Dropout(0.15)]
    if name == "cnn-deep":
        return [
            *(conv(64), conv(64), MaxPool2D(), BatchNormalization()),
            *(conv(128), conv(128), MaxPool2D(), BatchNormalization()),
            *(conv(256), MaxPool2D(), Flatten(), BatchNormalization(), Dense(512, "relu")),
        ]
    convolutions = [conv(32), MaxPool2D(), conv(64), MaxPool2D(), conv(64), Flatten()]
    return [*convolutions, *([Dropout(0.5)] if name == "cnn-dropout" else []), Dense(64, "relu")]


def compiled(name: str) -> keras.Model:
    model = keras.Sequential([keras.Input((28, 28, 1)), *body(name), Dense(10, "softmax")])
    optimiser = keras.optimizers.Adadelta(1.0) if name == "column" else "rmsprop"
    model.compile(optimiser, "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def seconds_an_image(name: str, count: int, policy: str = "float32") -> float:
    batch, rotation = SETTINGS[name]
    batches = tf.data.Dataset.from_tensor_slices((PIXELS, LABELS)).repeat().batch(batch)
    if rotation:
        turn, shift = layers.RandomRotation(rotation / 360), layers.RandomTranslation(0.1, 0.1)
        augment = keras.Sequential([turn, shift, layers.RandomZoom(0.1, 0.1)])
        batches = batches.map(lambda x, y: (augment(x, training=True), y))
    keras.mixed_precision.set_global_policy(policy)
    model, steps = compiled(name), count // batch
    model.fit(batches.take(3).prefetch(2), verbose=0, shuffle=False)
    started = time.perf_counter()
    model.fit(batches.take(steps).prefetch(2), verbose=0, shuffle=False)
    return (time.perf_counter() - started) / (steps * batch)


def predict(pixels: np.ndarray) -> float:
    model = compiled("cnn")
    model.predict(pixels[:1024], verbose=0)
    started = time.perf_counter()
    model.predict(pixels, verbose=0)
    return time.perf_counter() - started


if __name__ == "__main__":
    images, LABELS = peer_mnist.load("train")
    PIXELS = images[..., None] / np.float32(255)
    match sys.argv[1:]:
        case ["train", name, count, policy]:
            result = {"seconds_an_image": seconds_an_image(name, int(count), policy)}
        case ["pair"]:
            each = seconds_an_image("cnn-dropout", 20_000) + seconds_an_image("cnn-deep", 10_000)
            result = {"train_seconds": each * PAIR_IMAGES}
        case ["predict", *npz]:
            own = np.load(npz[0])["images"][..., None] / np.float32(255) if npz else PIXELS
            result = {"seconds": predict(own)}
    print(json.dumps(result))
