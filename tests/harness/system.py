"""Running commands, either in the toolchain or as on a machine that has only its own tools."""

import os
import subprocess

from .apps import ROOT

OF_THE_TOOLCHAIN = (
    "VIRTUAL_ENV",
    "RUBYLIB",
    "PHP_INI_SCAN_DIR",
    "PKG_CONFIG_PATH",
    "LIBCLANG_PATH",
    "CLANG_PATH",
)
SYSTEM = {name: value for name, value in os.environ.items() if name not in OF_THE_TOOLCHAIN} | {
    "PATH": os.environ["SYSTEM_PATH"],
    # Only to be quick: an unoptimised build, which shares what `make demo` has compiled.
    "CARGO_TARGET_DIR": str(ROOT / "target"),
    "MATURIN_PEP517_ARGS": "--profile dev",
    "ROLCHAT_PROFILE": "dev",
}


def run(*command, cwd=ROOT, env=os.environ):
    """Requires success, and gives all that was printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=env,
        capture_output=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr
