// Node's half of receive.py.

import { createHmac, randomUUID } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { createClient } from "redis";
import { Receiver } from "rolchat-webhooks";
import { given, race, timed, verifyByHand } from "./measure.mjs";

const { secret, store, atOnce, count } = given;
const WEEK = 7 * 86_400;
let serial = 0;

function fresh() {
  const id = `evt_n${String(serial++).padStart(25, "0")}`;
  const body = Buffer.from(given.template.replace(/evt_\?+/, id));
  const timestamp = String(Math.floor(Date.now() / 1000));
  const mac = createHmac("sha256", secret).update(`${timestamp}.`).update(body).digest("hex");
  const signed = {
    "x-rolchat-timestamp": timestamp,
    "x-rolchat-signature": `sha256=${mac}`,
    "x-rolchat-nonce": randomUUID(),
    "x-rolchat-event-id": id,
  };
  // Through JSON, so that its strings are flat, as an HTTP parser's are.
  return [body, JSON.parse(JSON.stringify({ ...given.headers, ...signed }))];
}

function ours() {
  const receiver = new Receiver({ secrets: secret, name: "bench", store }).on(
    "*",
    (event) => event.data,
  );
  return async (body, headers) => (await receiver.handle(body, headers)).code === "processed";
}

async function onRedis(marksFirst) {
  const client = await createClient({ url: store }).connect();
  client.unref();
  return async (body, headers) => {
    verifyByHand(secret, body, headers);
    if (!(await client.set(`nonce:${headers["x-rolchat-nonce"]}`, "1", { NX: true, EX: 600 })))
      return false;
    const key = `event:${JSON.parse(body).id}`;
    if (!(await client.set(key, "claimed", { NX: true, EX: marksFirst ? WEEK : 60 }))) return false;
    return marksFirst || (await client.set(key, "done", { EX: WEEK }));
  };
}

function onSqlite(marksFirst) {
  const db = new DatabaseSync(`${store.slice("sqlite:".length)}-${marksFirst}`);
  db.exec(`PRAGMA journal_mode = WAL;
    CREATE TABLE seen (key TEXT PRIMARY KEY, expires INTEGER) WITHOUT ROWID;
    CREATE INDEX by_expiry ON seen (expires)`);
  const claim = db.prepare(
    "INSERT OR IGNORE INTO seen VALUES (?, unixepoch() + 600), (?, unixepoch() + ?)",
  );
  const complete = db.prepare(`INSERT OR REPLACE INTO seen VALUES (?, unixepoch() + ${WEEK})`);
  return (body, headers) => {
    verifyByHand(secret, body, headers);
    const key = `event:${JSON.parse(body).id}`;
    db.exec(`PRAGMA synchronous = ${marksFirst ? "FULL" : "NORMAL"}`);
    if (claim.run(`nonce:${headers["x-rolchat-nonce"]}`, key, marksFirst ? WEEK : 60).changes < 2)
      return false;
    db.exec("PRAGMA synchronous = FULL");
    return marksFirst || complete.run(key).changes;
  };
}

const loading = (receive) => () => {
  const requests = Array.from({ length: count }, fresh);
  const share = async () => {
    while (requests.length > 0) {
      if (!(await receive(...requests.pop()))) throw new Error("an event was not handled");
    }
  };
  requests.reverse();
  return timed(count, () => Promise.all(Array.from({ length: atOnce }, share)));
};

const rival = store.startsWith("redis") ? onRedis : onSqlite;
const alive = setInterval(() => {}, 1000);
const times = await race({
  ours: loading(ours()),
  "by hand": loading(await rival(false)),
  "marking first": loading(await rival(true)),
});
clearInterval(alive);
console.log(JSON.stringify(times));
