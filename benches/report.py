"""Tables and the chart. A row is its labels, and a figure for each contender or column."""

import json
import re

from matplotlib import pyplot, rc_context

from .measure import HERE

SAVED, PAGE = HERE / "../target/bench", HERE / "../docs/performance.md"
# These are shown beside the rivals, but do other work.
ASIDE = {"ours", "accepting and raising", "SDK, form parsed"}
CHARTED = {
    "verify": "Verify",
    "read": "Verify and read data",
    "reject": "Reject",
    "sign": "Sign",
    "providers": "Providers",
    "receive": "Receive",
    "large": "Receive a large body",
    "inbox": "Inbox",
    "servers": "Through a server",
    "starting": "Start",
}


def _figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.{1 if number >= 10 else 2}f}"


def _lead(times):
    """How many times as fast we are as the fastest rival, if there is one."""
    rivals = [time for name, time in times.items() if name not in ASIDE]
    return min(rivals) / times["ours"] if rivals else None


def _ratio(ratio):
    return f"**{ratio:.2f}**" if round(ratio, 2) < 1 else f"{ratio:.2f}"


def _with_lead(times):
    lead = _lead(times)
    return _figure(times["ours"]) + (f" ({_ratio(lead)})" if lead else "")


def _by_contender(rows):
    for labels, times in rows:
        rivals = {
            name: _ratio(time / times["ours"]) for name, time in times.items() if name != "ours"
        }
        yield labels, {"ours, µs": _figure(times["ours"])} | rivals


def _by_last_label(rows):
    return [(labels[:-1], {labels[-1]: _with_lead(times)}) for labels, times in rows]


def _by_interface(rows):
    return _by_last_label([([*rest, interface], times) for (interface, *rest), times in rows])


def _by_rate(rows):
    for labels, times in rows:
        rates = {name: _figure(1e6 / time) for name, time in times.items()}
        yield labels, rates | {"ratio": _ratio(_lead(times))}


def _plainly(rows):
    return [(labels, {name: _figure(n) for name, n in row.items()}) for labels, row in rows]


LAYOUTS = {
    **dict.fromkeys(["verify", "reject", "providers", "starting"], _by_contender),
    **dict.fromkeys(["read", "sign", "large"], _by_last_label),
    **dict.fromkeys(["receive", "inbox"], _by_interface),
    "servers": _by_rate,
}


def _table(section, rows):
    lines = {}
    for labels, cells in LAYOUTS.get(section, _plainly)(rows):
        lines.setdefault(", ".join(labels), {}).update(cells)
    columns = list(dict.fromkeys(name for cells in lines.values() for name in cells))
    body = [[label, *(cells.get(name, "") for name in columns)] for label, cells in lines.items()]
    head = [["", *columns], ["---"] * (len(columns) + 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in head + body)


def save(section, rows):
    (SAVED / f"{section}.json").write_text(json.dumps(rows))
    print(f"\n### {section}\n\n{_table(section, rows)}", flush=True)


def _chart(saved):
    groups = {"Python": ["Python", "asyncio", "FastAPI"], "Node": ["Node", "Express"]}
    groups |= {"workerd": ["workerd"], "Rust, Go, Ruby, PHP": ["Rust", "Go", "Ruby", "PHP"]}
    figure, axes = pyplot.subplots(figsize=(9, 5.5), layout="constrained")
    for place, (group, members) in enumerate(groups.items()):
        points = [
            (lead, line + (place - 1.5) * 0.17)
            for line, section in enumerate(CHARTED)
            for labels, times in saved[section]
            if labels[0] in members and (lead := _lead(times))
        ]
        axes.scatter(*zip(*points, strict=True), s=22, marker="os^D"[place], label=group, alpha=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Times as fast as the fastest rival; each mark is one measurement")
    axes.set_yticks(range(len(CHARTED)), CHARTED.values())
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(groups), frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


def write(sections):
    saved = {name: json.loads((SAVED / f"{name}.json").read_text()) for name in sections}

    def fill(found):
        return f"{found[1]}\n{_table(found[2], saved[found[2]])}\n"

    PAGE.write_text(re.sub(r"(<!-- (\w+) -->)\n(?:\|.*\n)*", fill, PAGE.read_text()))
    _chart(saved)
