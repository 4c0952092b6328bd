"""Starts each target's corpus from the shared vectors."""

import json
from pathlib import Path

HERE = Path(__file__).parent
VECTORS = HERE.parent / "tests/vectors"

steps = json.loads((VECTORS / "providers.json").read_text())
for file in ["provider-receive.json", "receive.json"]:
    steps += [step for case in json.loads((VECTORS / file).read_text()) for step in case["steps"]]

for number, step in enumerate(steps):
    values = dict(step["headers"]).values()
    seeds = {
        "envelopes": step["body"],
        "forms": f"{step.get('url')}\0{step['body']}",
        "headers": "\n".join(
            f"{chr((number + at) % 18 + 32)}{value}" for at, value in enumerate(values)
        ),
    }
    for target, seed in seeds.items():
        (HERE / "corpus" / target).mkdir(parents=True, exist_ok=True)
        (HERE / "corpus" / target / f"seed-{number}").write_text(seed[:4096])
