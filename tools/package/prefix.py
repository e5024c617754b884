"""A folder with the program, DuckDB and their libraries, which runs wherever it is put."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

# Compiled in, so no library shows them.
HEADER_PACKAGES = ("cli11", "cpp-httplib", "indicators", "libboost-headers", "nlohmann_json")
# glibc's own, which every Linux has.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv))\.so\.\d")
# The libraries look for settings and plug-ins below the folder that they were installed in. After a
# build in /tmp, any user could make that folder. Only root can make this one.
NEUTRAL_PREFIX = b"/opt/mwhist"
# DuckDB expects this much of an extension's description at its file's end.
EXTENSION_FOOTER_BYTES = 534


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_libraries(binaries: list[Path], environment: Path) -> set[Path]:
    """Those that the binaries load, directly or not, under the names that they ask for."""
    found: set[Path] = set()
    waiting = list(binaries)
    while waiting:
        for name in output("patchelf", "--print-needed", waiting.pop()).split():
            library = environment / "lib" / name
            if not SYSTEM_LIBRARY.fullmatch(name) and library not in found:
                found.add(library)
                waiting.append(library)
    return found


def make_portable(binary: Path, prefix: Path, environment: Path) -> None:
    content = binary.read_bytes()
    footer = content[-EXTENSION_FOOTER_BYTES:] if binary.suffix == ".duckdb_extension" else b""
    old = bytes(environment)

    def neutral(text: re.Match[bytes]) -> bytes:
        return text[0].replace(old, NEUTRAL_PREFIX).ljust(len(text[0]), b"\0")

    binary.write_bytes(re.sub(re.escape(old) + rb"[^\0]*", neutral, content.removesuffix(footer)))
    binary.chmod(0o755)
    output("x86_64-conda-linux-gnu-strip", "--strip-unneeded", binary)
    libraries = (prefix / "lib").relative_to(binary.parent, walk_up=True)
    # Unlike a RUNPATH, an RPATH comes before the user's LD_LIBRARY_PATH.
    output("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{libraries}", binary)
    with binary.open("ab") as file:
        file.write(footer)


def copy_licences(files: list[Path], environment: Path, folder: Path) -> None:
    """Of each conda package that owns one of the files, or is compiled in."""
    owned = {str(file.resolve().relative_to(environment)) for file in files}
    lines = [
        "mwhist comes with conda-forge's builds of these, whose recipes name their sources.",
        "",
    ]
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package: dict[str, Any] = json.loads(record.read_text())
        name = package["name"]
        if name not in HEADER_PACKAGES and owned.isdisjoint(package["files"]):
            continue
        texts = licence_texts(package, environment)
        # SQLite is in the public domain.
        if not texts and package["license"] != "blessing":
            raise SystemExit(
                f"the package cache has no licence of {name}; remove .env/main and try again"
            )
        for text, relative in texts.items():
            (folder / name / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / name / relative)
        lines.append(f"{name} {package['version']} ({package['build']}): {package['license']}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def licence_texts(package: dict[str, Any], environment: Path) -> dict[Path, Path]:
    cached = Path(package["extracted_package_dir"]) / "info/licenses"
    texts = {file: file.relative_to(cached) for file in cached.rglob("*") if file.is_file()}
    for file in package["files"]:
        if file.startswith("share/licenses/"):
            texts[environment / file] = Path(Path(file).name)
    return texts


def make_prefix(build: Path, environment: Path, prefix: Path) -> int:
    """Fills `prefix`, and returns the least minor version of glibc 2 that it needs."""
    output("cmake", "--install", build, "--prefix", prefix)
    program = prefix / "bin/mwhist"
    files = [environment / "bin/duckdb", *environment.glob("duckdb/**/httpfs.duckdb_extension")]
    files += needed_libraries([program, *files], environment)
    binaries = [program]
    for file in files:
        binaries.append(prefix / file.relative_to(environment))
        binaries[-1].parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, binaries[-1])
    for binary in binaries:
        make_portable(binary, prefix, environment)
    copy_licences(files, environment, prefix / "share/licenses")
    versions = output("x86_64-conda-linux-gnu-readelf", "--version-info", *binaries)
    return max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions)))
