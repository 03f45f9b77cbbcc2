"""Which op works on which dtype and platform: as declared, or as found by trying."""

from typing import Any, TypeAlias

import jax

from tfops._core.devices import local_devices
from tfops._core.dtypes import DType, needs_x64
from tfops._define.registry import Op, declares
from tfops._tools import compilers
from tfops._tools.trials import all_samples, lower_for, run_on

Row: TypeAlias = dict[str, Any]  # As `tfops ops --json` prints it.


def _try(op: Op, dtype: DType, platform: str, compiling: bool) -> Row:
    try:
        # With x64 off such a dtype would be narrowed, and its result would say nothing about it.
        with jax.enable_x64(needs_x64(dtype)):
            trial = all_samples(op, [dtype])
            if devices := local_devices(platform):
                run_on(devices[0], trial)
                return {"status": "ran"}
            compiles = compiling and compilers.is_installed(platform)
            if compiles:
                compilers.compile_for(platform, trial.function, *trial.arrays)
            lower_for([platform], trial)
            return {"status": "compiles" if compiles else "lowers"}
    except Exception as error:
        return {"status": "failed", "reason": f"{type(error).__name__}: {error}".splitlines()[0]}


def row(op: Op, dtype: DType, platform: str, check: bool, compiling: bool = False) -> Row:
    found: Row = {"op": op.name, "families": op.families, "dtype": dtype.name, "platform": platform}
    if not declares(op, dtype, platform):
        return found | {"status": "unsupported"}
    found |= _try(op, dtype, platform, compiling) if check else {"status": "declared"}
    return found | {"needs_x64": True} if needs_x64(dtype) else found
