// The webhook log. Payloads and responses are other people's text, so all of it goes in as text.

const PAGE = 50;
const REASONS = {
  rejected: "The endpoint refused it",
  redirected: "The endpoint redirected it",
  blocked_address: "Its address is not allowed",
  body_too_large: "Its body is over the limit",
  attempts_exhausted: "Every attempt failed",
};

const byId = (id) => document.getElementById(id);
const time = (seconds) => new Date(seconds * 1000).toLocaleString();
/** What is shown. It is replaced whenever that changes, so a late answer can tell that it is late. */
let view = { owner: null, list: "webhook-log" };

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child !== null));
  return made;
}

function button(className, action, ...label) {
  return Object.assign(element("button", className, ...label), {
    type: "button",
    onclick: guarded(action),
  });
}

/** Shows what goes wrong in an action. */
function guarded(action) {
  return async (event) => {
    event?.preventDefault();
    byId("problem").hidden = true;
    try {
      await action();
    } catch (error) {
      Object.assign(byId("problem"), { hidden: false, textContent: error.message });
    }
  };
}

async function api(path, method = "GET", body = undefined) {
  const headers = { authorization: `Bearer ${sessionStorage.token}` };
  const response = await fetch(`api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
  if (response.status === 401) {
    signOut();
    throw new Error("That is not the admin token.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

function showSignedIn(isSignedIn) {
  byId("sign-in").hidden = isSignedIn;
  byId("app").hidden = byId("sign-out").hidden = !isSignedIn;
}

function signOut() {
  sessionStorage.clear();
  for (const id of ["owners", "rows"]) byId(id).replaceChildren();
  showSignedIn(false);
}

async function show(changes = {}) {
  const plugins = await api("plugins");
  const owners = [
    ...plugins.map((plugin) => ({ ...plugin, path: `plugins/${plugin.id}` })),
    { path: "automation" },
  ];
  const wanted = { ...view, ...changes };
  const owner = owners.find(({ path }) => path === wanted.owner?.path) ?? owners[0];
  view = { owner, list: wanted.list };

  byId("owners").replaceChildren(...owners.map(ownerButton));
  byId("title").textContent = owner.url ?? "Automation";
  byId("about").textContent = owner.id
    ? `${owner.id} · ${owner.event_types?.join(", ") ?? "all event types"}`
    : "Requests from rules, signed with the account's secret";
  byId("test").hidden = !owner.id;
  byId("reminder").hidden = !owner.rotation_due;
  byId("reminder").textContent = owner.rotation_due
    ? `Time to rotate: this secret was made on ${time(owner.secret_created_at)}, 90 days or more ago. It goes on working meanwhile.`
    : "";
  for (const tab of byId("tabs").children) tab.ariaPressed = tab.dataset.list === view.list;
  showSignedIn(true);
  await showRows();
}

function ownerButton(owner) {
  const name = owner.url?.replace(/^https?:\/\//, "") ?? "Automation";
  const due = owner.rotation_due ? element("span", "badge pending", "rotate") : null;
  const made = button("", () => show({ owner }), element("span", "name", name), due);
  return Object.assign(made, { title: name, ariaPressed: owner.path === view.owner.path });
}

async function showRows(cursor) {
  const asked = view;
  const query = new URLSearchParams({ limit: PAGE, ...(cursor && { cursor }) });
  const deliveries = await api(`${asked.owner.path}/${asked.list}?${query}`);
  if (view !== asked) return;
  const rows = deliveries.map(row);
  const none =
    asked.list === "webhook-dlq" ? "No dead letters." : "No deliveries in the last seven days.";
  if (cursor) byId("rows").append(...rows);
  else byId("rows").replaceChildren(...(rows.length ? rows : [element("p", "empty quiet", none)]));
  Object.assign(byId("more"), {
    hidden: rows.length < PAGE,
    onclick: guarded(() => showRows(deliveries.at(-1).id)),
  });
}

function row(delivery) {
  const { id, state, attempts, reason } = delivery;
  const replay = async () => {
    await api(`${view.owner.path}/webhook-dlq/${id}/replay`, "POST");
    await show();
  };
  const count = `${attempts.length} attempt${attempts.length === 1 ? "" : "s"}`;
  const summary = element(
    "summary",
    "",
    element("span", `badge ${state}`, state),
    element(
      "span",
      "name",
      element("strong", "", delivery.type || delivery.url || "no type"),
      element("code", "quiet", delivery.event_id),
    ),
    element("span", "quiet", [attempts.at(-1)?.status, count].filter(Boolean).join(" · ")),
    element("span", "quiet", time(delivery.created_at)),
    state === "dead" ? button("primary", replay, "Replay") : null,
  );
  const notes = [
    reason && `${REASONS[reason] ?? reason}. It is kept until ${time(delivery.expires_at)}.`,
    delivery.next_attempt_at && `The next attempt is at ${time(delivery.next_attempt_at)}.`,
  ];
  const isCut = new TextEncoder().encode(delivery.body_excerpt).length < delivery.body_bytes;
  return element(
    "details",
    "",
    summary,
    ...notes.filter(Boolean).map((note) => element("p", "", note)),
    element("h3", "", `Body, ${delivery.body_bytes.toLocaleString()} bytes`),
    element("pre", "", delivery.body_excerpt + (isCut ? "…" : "")),
    attempts.length ? attemptTable(attempts) : null,
  );
}

function attemptTable(attempts) {
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const lines = attempts.map(({ number, at, status, duration_ms, response }) =>
    line("td", [
      number,
      time(at),
      status ?? "none",
      `${duration_ms} ms`,
      element("code", "", response),
    ]),
  );
  return element(
    "table",
    "",
    line("th", ["Attempt", "Time", "Status", "Took", "Response"]),
    ...lines,
  );
}

byId("sign-in").onsubmit = guarded(() => {
  sessionStorage.token = byId("token").value.trim();
  byId("token").value = "";
  return show();
});
byId("sign-out").onclick = guarded(signOut);
byId("refresh").onclick = guarded(show);
byId("test").onclick = guarded(async () => {
  await api("webhooks/test-signature", "POST", { plugin_id: view.owner.id });
  await show({ list: "webhook-log" });
});
for (const tab of byId("tabs").children)
  tab.onclick = guarded(() => show({ list: tab.dataset.list }));
guarded(sessionStorage.token ? show : signOut)();
