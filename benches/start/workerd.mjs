// Prints the microseconds from starting workerd with a Worker to its answer to the request on stdin.

import { json } from "node:stream/consumers";
import { bundleWorker, startWorker } from "../../bindings-node/test/start-worker.mjs";

const [file, SECRET] = process.argv.slice(2);
const [[body, headers], modules] = [await json(process.stdin), bundleWorker(file)];

async function answer(workerd) {
  const start = performance.now();
  const text = await (await fetch(await workerd.ready, { method: "POST", body, headers })).text();
  const time = performance.now() - start;
  await workerd.dispose();
  if (text !== "processed") throw new Error(text);
  return time * 1000;
}

// The first start also warms up Miniflare.
await answer(startWorker(file, { modules, bindings: { SECRET } }));
console.log(await answer(startWorker(file, { modules, bindings: { SECRET } })));
