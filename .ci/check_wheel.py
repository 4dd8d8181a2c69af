"""Builds the wheel, installs it in a new environment, and runs `demo` and `serve` outside the checkout.

The new environment borrows this one's libraries, but not its link to the checkout.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path
from zipfile import ZipFile

import httpx

PACKAGES = ("whiteboard", "scheduler", "committee", "agents", "storage")


def install(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], check=True)
    [wheel] = folder.glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGES], text=True).splitlines()
    assert not (absent := set(tracked) - set(ZipFile(wheel).namelist())), f"not in the wheel: {absent}"

    venv.create(environment := folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", "--no-index", wheel], check=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return environment / "bin/whiteboard"


def use(whiteboard: Path, folder: Path) -> None:
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith(("WHITEBOARD_", "PYTHON"))
    }
    where = {
        "cwd": folder,
        "env": plain | {"WHITEBOARD_HOME": str(folder / "home"), "WHITEBOARD_DATA": "sample"},
    }
    session = json.loads(subprocess.check_output([whiteboard, "demo", "--json"], **where))
    assert session["status"] == "completed"

    with subprocess.Popen(
        [whiteboard, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True, **where
    ) as server:
        try:
            link = next(line.strip() for line in server.stdout if "?token=" in line)
            with httpx.Client(
                base_url=link.partition("/login")[0], follow_redirects=True, timeout=60
            ) as browser:
                assert session["id"] in browser.get(link).raise_for_status().text
                assert "示例精工" in browser.get(f"/sessions/{session['id']}/report").raise_for_status().text
        finally:
            server.terminate()
    assert server.returncode == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        use(install(Path(temporary)), Path(temporary))
    print("The wheel installs, and runs demo and serve.")
