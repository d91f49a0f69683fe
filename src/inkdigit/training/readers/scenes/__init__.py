"""Synthetic pictures of writing, with the truth about them, for training the finder."""
