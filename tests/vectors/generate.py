"""Writes the vectors. Expected values come from the protocol and Python's hmac, not the SDK."""

import json
from pathlib import Path

from . import aws_lambda, configuring, explaining, providing, receiving, signing

FILES = {
    Path(__file__).with_name(f"{name}.json"): "[\n"
    + ",\n".join(map(json.dumps, module.cases()))
    + "\n]\n"
    for name, module in {
        "receive": receiving,
        "sign": signing,
        "configure": configuring,
        "explain": explaining,
        "provider-receive": providing,
        "lambda": aws_lambda,
    }.items()
}

if __name__ == "__main__":
    for path, text in FILES.items():
        path.write_text(text)
