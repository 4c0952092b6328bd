"""The calls that need no store."""

from .inputs import SHAPES, SIZES, body_of, request
from .measure import Runner, interfaces

ALL = interfaces("Python", "Node", "workerd", "Rust", "Go", "Ruby", "PHP")


def _by_size(work, labels):
    for interface in ALL:
        with Runner(interface, work) as runner:
            for label in labels:
                yield (interface, label), runner.repeating(request(body_of(SIZES[label])))


def verify():
    return _by_size("verify", ["200 B", "1 KiB", "64 KiB", "5 MB"])


def reject():
    return _by_size("reject", ["1 KiB", "1 MB"])


def sign():
    return _by_size("sign", ["1 KiB", "1 MB"])


def read():
    for interface in ALL:
        with Runner(interface, "read") as runner:
            for shape in SHAPES:
                for label in ["200 B", "1 KiB", "64 KiB", "5 MB"]:
                    body = body_of(SIZES[label], shape)
                    yield (interface, shape, label), runner.repeating(request(body))
