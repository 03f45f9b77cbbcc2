"""Installs the projects into a folder of their own, and makes them importable."""

import contextlib
import hashlib
import importlib.machinery
import subprocess
import sys
import tempfile
import types
from pathlib import Path
from typing import Any
from unittest import mock

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".real_models_cache"
PROJECTS = """deepctr==0.9.4 dm-sonnet==2.0.2 gpt-2-simple==0.8.1 graph_nets==1.1.0
    tensorflow-recommenders==0.7.7 tf-agents==0.19.0 tf-models-official==2.17.0
    transformers==4.44.2""".split()
DEPENDENCIES = """attrs==26.1.0 cloudpickle==3.1.3 decorator==5.3.2 dm-tree==0.1.10 filelock==4.7.0
    fsspec==2026.9.0 gin-config==0.5.0 gym==0.23.0 gym-notices==0.1.0 huggingface_hub==0.25.2
    immutabledict==4.3.1 networkx==3.6.1 pillow==13.0.0 pyyaml==6.0.5 regex==2026.12.31
    safetensors==0.8.0 tabulate==0.10.0 tensorflow-probability==0.25.0 tf-keras==2.22.0
    tokenizers==0.19.1 tqdm==4.70.2""".split()

_NEUTRALISED = {
    # Importing DeepCTR would ask the network whether there is a newer release.
    "deepctr.utils",
    # Model Garden's `__init__` files import its input pipelines, tokenizers and evaluators.
    "cv2",
    "pycocotools",
    "tensorflow_datasets",
    "tensorflow_text",
}


def cached(name: str, *ingredients: str) -> Path:
    """A place in the cache, which moves when a pin or one of the ingredients changes."""
    text = repr([PROJECTS, DEPENDENCIES, ingredients])
    CACHE.mkdir(exist_ok=True)
    return CACHE / f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:10]}"


def install() -> Path:
    folder = cached("packages", sys.implementation.cache_tag)
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as temporary:
            target = Path(temporary, "packages")
            command = "-m pip install --quiet --no-deps --target".split()
            subprocess.run([sys.executable, *command, target, *PROJECTS, *DEPENDENCIES], check=True)
            with contextlib.suppress(OSError):  # Another process may have been quicker.
                target.rename(folder)
    return folder


class _Mocks:
    """Finds and loads each neutralised module as one whose every public name is a mock."""

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if name in _NEUTRALISED or name.partition(".")[0] in _NEUTRALISED:
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        def missing(name: str) -> mock.MagicMock:
            if name.startswith("_"):
                raise AttributeError(name)
            return mock.MagicMock(name=f"{module.__name__}.{name}")

        module.__getattr__ = missing


def neutralise() -> None:
    sys.meta_path.insert(0, _Mocks())
