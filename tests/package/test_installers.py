"""Installing from source. Each case compiles the program, and fetches packages to do so."""

import os
import subprocess
import sys

import pytest

from support.recording import ROOT

pytestmark = pytest.mark.installers
FIRST_LOOK = "import mwhist; print(mwhist.open('warehouse').metric('edits').to_pandas())"


def test_pip_installs_a_git_url_with_the_program(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    subprocess.run([tmp_path / "bin/pip", "install", f"git+file://{ROOT}"], check=True)
    bare = {"cwd": tmp_path, "env": {"PATH": os.defpath}, "text": True}
    subprocess.check_output(["bin/mwhist", "demo"], **bare)
    assert "2026-03-01" in subprocess.check_output(["bin/python", "-c", FIRST_LOOK], **bare)


@pytest.mark.parametrize("url", ["", f"file://{ROOT}"], ids=["path", "URL"])
def test_the_conda_recipe_builds_and_passes_its_tests(tmp_path, url):
    builder = ROOT / ".env/rattler/bin/rattler-build"
    subprocess.run(
        [builder, "build", "--recipe", ROOT / "recipe", "--output-dir", tmp_path],
        env={**os.environ, "MWHIST_GIT_URL": url},
        check=True,
    )
    assert sorted(file.parent.name for file in tmp_path.glob("*/*.conda")) == ["linux-64", "noarch"]
