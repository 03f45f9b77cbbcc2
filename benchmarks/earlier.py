"""tfops as it was at an earlier commit, imported beside today's so that the two can race."""

import importlib
import io
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import ModuleType

_NAME = "tfops_earlier"  # Everywhere in its source, so that it registers nothing under our names.


def load(commit: str, folder: Path) -> ModuleType:
    command = ["git", "archive", "--format=zip", "--end-of-options", f"{commit}:tfops"]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder / _NAME)
    for path in folder.rglob("*.py"):
        path.write_bytes(re.sub(rb"\btfops\b", _NAME.encode(), path.read_bytes()))
    sys.path.append(str(folder))
    return importlib.import_module(_NAME)
