// The runner for Node.

import { createInterface } from "node:readline";
import * as calls from "./node-calls.mjs";
import * as stores from "./node-stores.mjs";
import { session } from "./session.mjs";

const answer = session({ ...calls, ...stores }, (text) => Buffer.from(text));
for await (const line of createInterface(process.stdin)) {
  console.log(JSON.stringify(await answer(JSON.parse(line))));
}
// The rivals' connections would keep it alive.
process.exit();
