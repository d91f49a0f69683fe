"""Faster replacements for PyTorch's own operations."""
