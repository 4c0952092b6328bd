"""From nothing to one verified request."""

import json
import subprocess

from tests.harness.deliveries import SECRET

from .inputs import body_of, request
from .measure import HERE, interfaces, race
from .providers import stripe

# Each is timed from inside a new process, which has the secret, a body and its headers.
PYTHON = """import json, sys, time
secret, (body, headers), start = sys.argv[1], json.load(sys.stdin), time.perf_counter()
{}
print((time.perf_counter() - start) * 1e6)"""
NODE = """const [body, headers] = JSON.parse(require("fs").readFileSync(0));
const [secret, start] = [process.argv[1], performance.now()];
Promise.resolve({}).then(() => console.log((performance.now() - start) * 1000));"""
OURS_IN_PYTHON = """from rolchat_webhooks import Receiver
receiver = Receiver(secret, name="bench", store="memory:")
receiver.on("*")(lambda event: event.data)
assert receiver.handle(body, headers).code == 'processed'"""
STRIPE_IN_PYTHON = """import stripe
stripe.Webhook.construct_event(body, headers["stripe-signature"], secret)"""
OURS_IN_NODE = """new (require("rolchat-webhooks").Receiver)
  ({ secrets: secret, name: "bench", store: "memory:" }).on("*", (event) => event.data)
  .handle(body, headers).then(({ status }) => status === 200 || process.exit(1))"""
STRIPE_IN_NODE = (
    'require("stripe").webhooks.constructEvent(body, headers["stripe-signature"], secret)'
)
COMMANDS = {
    "Python": [
        ["python", "-c", PYTHON.format(code)] for code in (OURS_IN_PYTHON, STRIPE_IN_PYTHON)
    ],
    "Node": [["node", "-e", NODE.format(code)] for code in (OURS_IN_NODE, STRIPE_IN_NODE)],
    "workerd": [["node", "start/workerd.mjs", f"start/{name}.mjs"] for name in ("ours", "stripe")],
}


def _starting(ours, theirs):
    body, headers = request(body_of(1024))
    del headers["content-length"]
    given = json.dumps([body, headers | stripe(1024)[2]]).encode()
    commands = {"ours": [*ours, SECRET], "stripe": [*theirs, SECRET]}
    return race(
        commands, lambda name: float(subprocess.check_output(commands[name], input=given, cwd=HERE))
    )


def starting():
    for interface in interfaces(*COMMANDS):
        yield (interface,), _starting(*COMMANDS[interface])
