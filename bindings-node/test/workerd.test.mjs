// The package in real workerd, with no Node compatibility.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { delivery, sleep } from "./check.mjs";
import { startWorker } from "./start-worker.mjs";

const workerd = startWorker(join(import.meta.dirname, "worker.mjs"), {
  durableObjects: { STORE: { className: "Store", useSQLite: true } },
});
const base = await workerd.ready;
const names = await (await fetch(`${base}names`)).json();
const ids = async (which) => (await fetch(base + which)).json();
after(() => workerd.dispose());

async function post(id, delay, signal) {
  const [body, headers] = await delivery(id, delay);
  return (await fetch(`${base}webhooks`, { method: "POST", body, headers, signal })).text();
}

for (const [number, name] of names.entries()) {
  test(name, async () => assert.equal(await (await fetch(base + number)).text(), "passed"));
}

test("concurrent requests over HTTP handle each event once", async () => {
  const sent = Array.from({ length: 50 }, (_, n) => `evt_${n}`);
  const codes = await Promise.all(sent.flatMap((id) => [post(id, 5), post(id, 5), post(id, 5)]));
  assert.deepEqual(
    codes.filter((code) => !["duplicate", "in_progress"].includes(code)),
    sent.map(() => "processed"),
  );
  assert.deepEqual((await ids("handled")).sort(), sent.sort());
});

test("hanging up does not cancel the handler", { timeout: 60_000 }, async () => {
  const client = new AbortController();
  const refused = assert.rejects(post("hung-up", 4000, client.signal));
  while (!(await ids("started")).includes("hung-up")) await sleep(20);
  client.abort();
  await refused;
  while (!(await ids("handled")).includes("hung-up")) await sleep(100);
});
