"""Networks, the training loops and export. Only `api` and `request` work without PyTorch."""
