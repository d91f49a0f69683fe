"""Decoding, colour to ink, and MNIST form."""
