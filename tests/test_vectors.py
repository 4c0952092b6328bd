"""The shared vectors in Go, Ruby and PHP, through the programs of drivers/."""

import base64
import json
import re
import subprocess
from decimal import Decimal

import pytest

from tests.harness.apps import ROOT
from tests.vectors import protocol

DRIVERS = {
    "go": ["go", "run", "-C", "go", "-race", "."],
    "ruby": ["ruby", "driver.rb"],
    "php": ["php", "driver.php"],
}
# Go's compiler refuses an unknown option and one of the wrong type.
NOT_EXPRESSIBLE_IN_GO = [{"tolerence": 5}, {"lease": "60"}]


def load(file):
    return json.loads((ROOT / "tests/vectors" / file).read_text())


def cases(file, wanted=bool):
    return pytest.mark.parametrize(
        "case", list(filter(wanted, load(file))), ids=lambda case: case["name"]
    )


def encoded(text):
    """As it is on the wire, where one character is one byte unless it does not fit."""
    fits = all(ord(character) < 256 for character in text)
    return base64.b64encode(text.encode("latin-1" if fits else "utf-8")).decode()


def for_driver(step):
    headers = [[name, encoded(value)] for name, value in step["headers"]]
    defaults = {"method": None, "peer": None, "fail": False}
    return defaults | step | {"body": encoded(step["body"]), "headers": headers}


class Driver:
    def __init__(self, language, process):
        self.language, self.process = language, process

    def ask(self, case, **changes):
        case = {"handlers": ["*"], "steps": [], "name": "n", "store": "memory:"} | case | changes
        case["steps"] = [for_driver(step) for step in case["steps"]]
        print(json.dumps(case), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def data(self, text):
        """What the language can hold of some JSON."""

        def integer(digits):
            is_too_big = self.language == "php" and not -(2**63) <= int(digits) < 2**63
            return digits if is_too_big else int(digits)

        value = json.loads(text, parse_int=integer, parse_float=lambda x: Decimal(x).normalize())
        text = re.sub(
            "[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False, default=str)
        )
        # PHP's arrays do not tell the two apart.
        return json.loads(text.replace("{}", "[]") if self.language == "php" else text)

    def check_event(self, event, step, **changes):
        assert event["raw"] == encoded(step["body"])
        for field, expected in (step["event"] | changes).items():
            if field != "data":
                assert event[field] == expected
            elif expected is None:
                assert "nested more than 100" in event["data"]
            else:
                assert self.data(event["data"]) == self.data(expected)


@pytest.fixture(scope="module", params=DRIVERS)
def driver(request):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(DRIVERS[request.param], cwd=ROOT / "tests/drivers", **pipes) as process:
        yield Driver(request.param, process)
    assert process.returncode == 0


@cases("receive.json")
def test_receiving_and_verifying(driver, case, store, name):
    reports = driver.ask(case, store=store, name=name)["steps"]
    for step, report in zip(case["steps"], reports, strict=True):
        answer = {"status": step["status"], "code": step["code"]}
        assert answer.items() <= report["outcome"].items()
        assert step["hint"] in report["outcome"]["hint"]
        assert len(report["handled"]) == bool(step["event"])
        if step["event"]:
            driver.check_event(report["handled"][0], step)
            driver.check_event(report["verified"], step)
        elif step["verified"] is False or step["code"] == "bad_payload":
            assert report["verified"] == answer


def first_handled(case):
    return next((step for step in case["steps"] if step["event"]), None)


@cases("receive.json", first_handled)
def test_an_event_leaves_the_inbox_as_it_came(driver, case, name):
    step, options = first_handled(case), case["options"] | {"mode": "inbox"}
    [report] = driver.ask(case, name=name, options=options, steps=[step])["steps"]
    assert report["outcome"]["code"] == "queued"
    [event] = report["handled"]
    driver.check_event(event, step, attempt=1)


def test_the_inbox_works_on_every_store(driver, store, name):
    case = load("receive.json")[0]
    [report] = driver.ask(case, name=name, store=store, options={"mode": "inbox"})["steps"]
    assert (report["outcome"]["code"], len(report["handled"])) == ("queued", 1)


@cases("sign.json")
def test_signing(driver, case):
    request = {name: case[name] for name in ("id", "attempt", "now")}
    report = driver.ask(
        case, options={"scheme": case["scheme"]}, sign=request | {"body": encoded(case["body"])}
    )
    if "error" in case:
        assert case["error"] in report["error"]
    else:
        headers = {name.lower(): value for name, value in report["headers"].items()}
        assert len(headers) == len(case["headers"])
        assert all(re.fullmatch(form, headers[n.lower()]) for n, form in case["headers"].items())


def test_mistakes_are_refused_by_name(driver):
    for case in load("configure.json"):
        if driver.language != "go" or case["options"] not in NOT_EXPRESSIBLE_IN_GO:
            error = driver.ask(case)["error"]
            assert case["error"] in error
            assert not re.search(f"hunter2|{protocol.SECRET}", error)


@cases("explain.json")
def test_explaining(driver, case):
    [report] = driver.ask(case, name="n", steps=[case])["steps"]
    assert report["explained"]["causes"] == case["causes"]
    assert (report["outcome"]["status"] == 200) == (not case["causes"])
