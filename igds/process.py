"""Settings for a whole process, which only a program's entry point should make."""

import atexit
import gc
import os

_LIBRARY_SETTINGS = {
    # Work is spread over the cores by picture or by request. A pool inside each library would
    # only compete with that, and costs time to start.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # These would write over the workstation's screen, about failures that we report ourselves.
    "OPENCV_LOG_LEVEL": "SILENT",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}


def tune_process() -> None:
    """Call this before NumPy is imported."""
    for name, value in _LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)
    # Imports make some 200,000 objects that live for ever. By default the collector walks them
    # hundreds of times on the way in, and several more at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
