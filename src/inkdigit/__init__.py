"""Train handwritten-digit recognisers, study their mistakes, and read numbers from pictures."""

import lazy_loader

# __init__.pyi lists the public names. Each loads on first use, so that a job pays only for the
# libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("DigitClassifier")  # It alone needs an extra to be imported.
