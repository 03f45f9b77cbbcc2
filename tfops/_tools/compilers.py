"""XLA's compilers for a GPU and a TPU, which need only a description of the device."""

import functools
import importlib.util
import os
from collections.abc import Callable
from typing import Any

import jax
from jax.sharding import make_single_device_sharding

from tfops._jax.lowering import described_device

INSTALLS = {"gpu": '"jax[cuda13-local]" nvidia-cuda-nvcc nvidia-nvvm', "tpu": '"jax[tpu]"'}
_MODULES = {"gpu": ("jax_cuda13_plugin", "jax_cuda12_plugin"), "tpu": ("libtpu",)}

# Without these, libtpu asks the cloud's metadata server what machine it is on.
_TPU_SETTINGS = {
    "TPU_SKIP_MDS_QUERY": "1",
    "TPU_ACCELERATOR_TYPE": "v5litepod-4",
    "TPU_WORKER_HOSTNAMES": "localhost",
}
# NVIDIA's published figures for an A100 of 40 GB, as a GpuTargetConfigProto.
_A100 = f"""
    platform_name: "CUDA"  device_description_str: "A100"  dnn_version_info {{ major: 9 minor: 12 }}
    gpu_device_info {{
        cuda_compute_capability {{ major: 8 }}
        core_count: 108  fpus_per_core: 64  clock_rate_ghz: 1.41
        device_memory_size: {40 * 2**30}  l2_cache_size: {40 * 2**20}
        memory_bandwidth: {1555 * 10**9}
        threads_per_warp: 32  threads_per_block_limit: 1024  threads_per_core_limit: 2048
        registers_per_block_limit: 65536  registers_per_core_limit: 65536
        shared_memory_per_block: {48 * 2**10}  shared_memory_per_block_optin: {163 * 2**10}
        shared_memory_per_core: {164 * 2**10}
        block_dim_limit_x: {2**31 - 1}  block_dim_limit_y: 65535  block_dim_limit_z: 65535
    }}
"""


def use_no_accelerator() -> None:
    """Call this before JAX starts a backend, or else it looks for the real devices, and fails."""
    os.environ.update(_TPU_SETTINGS)
    jax.config.update("jax_platforms", "cpu")


def is_installed(platform: str) -> bool:
    return any(map(importlib.util.find_spec, _MODULES.get(platform, ())))


@functools.cache
def _described(platform: str) -> Any:
    if platform == "tpu":
        os.environ.update(_TPU_SETTINGS)
        return described_device("tpu", "v5e:2x2")
    return described_device("cuda", "A100", target_config=_A100, topology="1x1x1")


def compile_for(platform: str, function: Callable[..., Any], *arrays: Any) -> Any:
    """The function compiled for one A100 or one TPU v5e. It can be analysed, but not run."""
    device = make_single_device_sharding(_described(platform))
    types = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=device), arrays)
    return jax.jit(function, out_shardings=device).lower(*types).compile()
