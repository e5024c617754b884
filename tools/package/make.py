"""make.py BUILD FOLDER: packs the program in BUILD as a wheel and a tarball. See ./dev package."""

import base64
import contextlib
import csv
import hashlib
import os
import shutil
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from flit_core import buildapi

from prefix import make_prefix

ROOT = Path(__file__).resolve().parents[2]
# The most that PyPI takes.
MOST_BYTES = 100_000_000


def unpack_interface(tree: Path) -> Path:
    """Unpacks the wheel of python/, and returns its .dist-info folder."""
    with TemporaryDirectory() as folder, contextlib.chdir(ROOT / "python"):
        shutil.unpack_archive(Path(folder) / buildapi.build_wheel(folder), tree, "zip")
    [info] = tree.glob("*.dist-info")
    return info


def write_wheel(tree: Path, info: Path, tag: str, path: Path) -> None:
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: mwhist\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    with (info / "entry_points.txt").open("a") as entry_points:
        entry_points.write("\n[console_scripts]\nmwhist=mwhist.__main__:main\n")
    record = info / "RECORD"
    files = sorted(file for file in tree.rglob("*") if file.is_file() and file != record)
    with record.open("w") as text:
        lines = csv.writer(text)
        for file in files:
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest())
            checksum = f"sha256={digest.decode().rstrip('=')}"
            lines.writerow([file.relative_to(tree), checksum, file.stat().st_size])
        lines.writerow([record.relative_to(tree), "", ""])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in [*files, record]:
            wheel.write(file, file.relative_to(tree))


def write_tarball(prefix: Path, name: str, path: Path) -> None:
    def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(path, "w:gz", compresslevel=6) as tarball:
        tarball.add(prefix, name, filter=without_owner)


def main(build: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.umask(0o022)
    with TemporaryDirectory(dir=folder) as scratch:
        tree = Path(scratch) / "tree"
        info = unpack_interface(tree)
        prefix = tree / "mwhist/prefix"
        glibc = make_prefix(build, Path(os.environ["CONDA_PREFIX"]), prefix)
        tag = f"py3-none-manylinux_2_{glibc}_x86_64"
        wheel = Path(scratch) / f"{info.stem}-{tag}.whl"
        tarball = Path(scratch) / f"{info.stem}-linux-x86_64.tar.gz"
        with ThreadPoolExecutor() as pool:
            packing = pool.submit(write_tarball, prefix, info.stem, tarball)
            write_wheel(tree, info, tag, wheel)
            packing.result()
        for old in [*folder.glob("mwhist-*.whl"), *folder.glob("mwhist-*.tar.gz")]:
            old.unlink()
        for package in (wheel, tarball):
            size = package.stat().st_size
            if size > MOST_BYTES:
                raise SystemExit(f"{package.name} has {size:,} bytes, over {MOST_BYTES:,}")
            print(f"{package.rename(folder / package.name)}  {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
