"""`tfops run`: runs a script or a module as Python does, with `tensorflow` aliased."""

import os
import runpy
import sys
from collections.abc import Sequence
from types import TracebackType

from tfops._tf.aliasing.finder import alias_tensorflow


def _hide_own_frames() -> None:
    """Makes the traceback that Python is about to print start in the user's code."""
    report = sys.excepthook

    def trimmed(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        entry = error.__traceback__
        while entry is not None and entry.tb_frame.f_code is not launch.__code__:
            entry = entry.tb_next
        while entry is not None and entry.tb_frame.f_globals["__name__"] in (__name__, "runpy"):
            entry = entry.tb_next
        report(kind, error.with_traceback(entry), entry)

    sys.excepthook = trimmed


def launch(program: str, arguments: Sequence[str], is_module: bool, v1: bool) -> None:
    """Whatever the program raises is left to Python, which then sets the exit status."""
    alias_tensorflow(v1)
    sys.argv[:] = [program, *arguments]
    if not sys.flags.safe_path:
        sys.path[0] = os.getcwd() if is_module else os.path.dirname(os.path.realpath(program))
        if not is_module and os.path.isdir(program):
            del sys.path[0]  # runpy puts the folder itself there.
    try:
        if is_module:
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(program, run_name="__main__")
    except BaseException:
        _hide_own_frames()
        raise
