#!/usr/bin/env python3
"""Builds sennit-VERSION-TARGET.tar.gz for Linux, which runs wherever it is unpacked and has Z3 inside."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CONTENTS = ["README.md", "CHANGELOG.md", "LICENSE-MIT", "LICENSE-APACHE", "build/LICENSE-Z3"]
# As build/z3.rs sets it.
RUN_PATH = b"$ORIGIN/../lib/sennit"
NOTICES = ("licen", "copying", "copyright", "notice", "unlicense")

Package = dict[str, Any]


def output(*command: str | Path, folder: Path = ROOT, environment: dict[str, str] | None = None) -> str:
    return subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def build() -> Path:
    messages = output("cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics")
    return next(Path(path) for line in messages.splitlines() if (path := json.loads(line).get("executable")))


def z3_of(binary: Path) -> Path:
    """The Z3 that the binary loads when nothing else tells it where to look."""
    found = re.search(r"libz3\S* => (/.*) \(0x", output("ldd", binary, environment={"PATH": os.environ["PATH"]}))
    if not found:
        sys.exit(f"error: {binary} finds no Z3")
    return Path(found[1])


def linked_crates(target: str) -> list[Package]:
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target))
    tree = output("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    return [each for each in metadata["packages"] if each["source"] and (each["name"], "v" + each["version"]) in linked]


def notice(crate: Package) -> str:
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    texts = [file.read_text("utf-8") for file in files if file.is_file() and file.name.lower().startswith(NOTICES)]
    return "\n\n".join([f"==== {crate['name']} {crate['version']} ({crate['license']}) {crate['repository']}", *texts])


def confine(binary: Path) -> None:
    """Ends the run path after its first folder. The next is this machine's, and not to be trusted on another."""
    binary.write_bytes(binary.read_bytes().replace(RUN_PATH + b":", RUN_PATH + b"\0"))


def assemble(folder: Path, binary: Path, target: str) -> None:
    for file, place in [(binary, "bin"), (z3_of(binary), "lib/sennit"), *((ROOT / name, "") for name in CONTENTS)]:
        (folder / place).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / place)
    confine(folder / "bin" / binary.name)
    for name in ["docs", "examples"]:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "LICENSE-CRATES").write_text("\n\n".join(map(notice, linked_crates(target))), "utf-8")


def try_out(folder: Path) -> None:
    binary = folder / "bin/sennit"
    if not z3_of(binary).resolve().is_relative_to(folder.resolve()):
        sys.exit("error: the binary does not load the archive's Z3")
    output(binary, "check", "--plain", "examples/locker.snt", folder=folder, environment={})


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="pack this build, instead of making a release build")
    parser.add_argument("--into", type=Path, default=ROOT / "target", help="the folder to write to (default: target)")
    arguments = parser.parse_args()
    if sys.platform != "linux":
        sys.exit("error: the archive is for Linux; elsewhere use `cargo install`")
    binary = (arguments.binary or build()).resolve()
    target = output("rustc", "--print=host-tuple").strip()
    name = "-".join([*output(binary, "--version").split(), target])
    arguments.into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.into.resolve()) as scratch:
        folder, archive = Path(scratch, name), Path(scratch, f"{name}.tar.gz")
        assemble(folder, binary, target)
        try_out(folder)
        with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
            tar.add(folder, name, filter=anonymous)
        print(archive.replace(arguments.into / archive.name))


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
