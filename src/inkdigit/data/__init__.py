"""Data sets, pictures and MNIST form."""
