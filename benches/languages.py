"""Verifying in Go, Ruby and PHP, beside each one's standard library."""

import json
import subprocess
from functools import partial
from pathlib import Path

from tests.harness.deliveries import SECRET

from .measure import body_of, headers_for, race, table
from .verify import repeats

PROGRAMS = {
    "Go": ["go", "run", "-C", "go", "."],
    "Ruby": ["ruby", "verify.rb"],
    "PHP": ["php", "verify.php"],
}


def measure(command, size):
    body, pipes = body_of(size), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    request = {"body": body.decode(), "headers": headers_for(body), "count": repeats(size) * 3}
    with subprocess.Popen(command, cwd=Path(__file__).parent, text=True, **pipes) as program:
        print(json.dumps(request | {"secret": SECRET}), file=program.stdin)

        def batch(name):
            print(name, file=program.stdin, flush=True)
            return float(program.stdout.readline())

        return race({name: partial(batch, name) for name in ["ours", "by hand", "by hand, tuned"]})


def main():
    rows = {
        f"{language}, {label}": measure(command, size)
        for language, command in PROGRAMS.items()
        for label, size in {"1 KiB": 1024, "1 MB": 1_000_000}.items()
    }
    table("Verifying in Go, Ruby and PHP", rows)
