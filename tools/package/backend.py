"""Lets pip install a checkout or a git URL, by way of `./dev package` (PEP 517)."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    # With this, pip hides installed packages, which would also hit the toolchain's Python.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with TemporaryDirectory() as folder:
        subprocess.run([ROOT / "dev", "package", folder], env=environment, check=True)
        [wheel] = Path(folder).glob("*.whl")
        shutil.move(wheel, Path(wheel_directory) / wheel.name)
    return wheel.name


class UnsupportedOperation(Exception):
    pass


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the git repository is mwhist's source distribution")
