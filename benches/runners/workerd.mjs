// The runner for workerd, which passes each message on to worker.mjs.

import { join } from "node:path";
import { createInterface } from "node:readline";
import { startWorker } from "../../bindings-node/test/start-worker.mjs";

const workerd = startWorker(join(import.meta.dirname, "worker.mjs"));
const url = await workerd.ready;
for await (const body of createInterface(process.stdin)) {
  const response = await fetch(url, { method: "POST", body });
  if (!response.ok) throw new Error(await response.text());
  console.log(await response.text());
}
await workerd.dispose();
