"""Writes the public modules, their stubs and the reference. `--check` lists the stale ones."""

import argparse
import importlib
import importlib.util
import pkgutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
NEEDS_KERAS = "tfops._tf.keras."  # These declare nothing, since `tf.keras` follows Keras itself.


def load_declarations() -> None:
    """Imports the private modules without the public ones, which may be too stale to import."""
    spec = importlib.util.spec_from_file_location("tfops", ROOT / "tfops/__init__.py")
    sys.modules["tfops"] = importlib.util.module_from_spec(spec)
    for package in pkgutil.iter_modules([ROOT / "tfops"]):
        if package.ispkg and package.name.startswith("_"):
            folder, prefix = str(ROOT / "tfops" / package.name), f"tfops.{package.name}."
            for module in pkgutil.walk_packages([folder], prefix):
                if not module.name.startswith(NEEDS_KERAS):
                    importlib.import_module(module.name)


def tidied(path: str, text: str) -> str:
    for command in (["check", "--fix-only", "--select", "F401,I,RUF022"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--quiet", "--stdin-filename", path]
        text = subprocess.check_output(ruff, input=text, encoding="utf-8", cwd=ROOT)
    return text


def files() -> dict[str, str]:
    load_declarations()
    from scripts import modules, reference

    code = {path: tidied(path, text) for path, text in modules.files()}
    return code | reference.files()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing")
    check = parser.parse_args().check
    for name, text in files().items():
        path = ROOT / name
        if not path.exists() or path.read_text("utf-8") != text:
            print(name)
            if not check:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
