"""Label objects in video. The public names are listed in `__init__.pyi` and load on first use."""

import os

import lazy_loader

# ONNX Runtime starts its telemetry as it is imported, so this must come before any module that uses it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
