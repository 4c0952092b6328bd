"""`make bench`, or for a part, `make bench ONLY="verify read" IN="Python Node"`.

Each section's rows are printed and saved. The last step, `report`, writes all that are saved into
docs/performance.md.
"""

import sys

from . import calls, gateway, growth, leaks, memory, providers, receive, report, servers, starting

SECTIONS = [
    *(calls.verify, calls.read, calls.reject, calls.sign, providers.providers),
    *(receive.receive, receive.large, receive.inbox, servers.servers, starting.starting),
    *(gateway.gateway, growth.growth, leaks.leaks, memory.memory),
]
BY_NAME = {section.__name__: section for section in SECTIONS}

for name in sys.argv[1:] or [*BY_NAME, "report"]:
    if name == "report":
        report.write(BY_NAME)
    else:
        report.save(name, list(BY_NAME[name]()))
