"""Builds the Go library and the mercer command into the wheel."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GoBuild(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        module = Path(self.root).parent
        if not (shutil.which("go") and (module / "go.mod").exists()):
            raise RuntimeError("building mercer needs Go, a C compiler and a checkout of the whole repository")
        self.folder = Path(tempfile.mkdtemp())
        library, command = "libmercer.so", "mercer" + sysconfig.get_config_var("EXE")
        linking = f"-ldflags=-s -X main.release=v{self.metadata.version}"
        # Both modes take position-independent code, so the packages are compiled once.
        for name, mode, package in (library, "c-shared", "./python/libmercer"), (command, "pie", "./cmd/mercer"):
            subprocess.run(
                ["go", "build", "-trimpath", linking, f"-buildmode={mode}", "-o", self.folder / name, package],
                cwd=module,
                env=os.environ | {"CGO_ENABLED": "1"},
                check=True,
            )
        build_data["force_include"][str(self.folder / library)] = f"mercer/{library}"
        build_data["shared_scripts"][str(self.folder / command)] = command
        # The library is loaded by ctypes, so one wheel serves every version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.folder)
