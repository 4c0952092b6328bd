"""Welch's t between the times of two classes of forgery. rust/src/bin/leaks.rs makes them."""

import re
import subprocess

from .measure import HERE

RUNS = 5
LABELS = {"ours": "`Verifier::verify`", "leaky": "A comparison that stops at the first difference"}


def leaks():
    program = HERE / "../target/release/leaks"
    printed = "".join(subprocess.check_output(program, text=True) for _ in range(RUNS))
    for name, label in LABELS.items():
        found = re.findall(rf"bench {name} .* max t = ([-+\d.]+)", printed)
        yield (label,), {f"run {n}": abs(float(t)) for n, t in enumerate(found, 1)}
