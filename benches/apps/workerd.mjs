// Serves worker.mjs on a socket of its own, past Miniflare's proxy.

import { join } from "node:path";
import { startWorker } from "../../bindings-node/test/start-worker.mjs";

await startWorker(join(import.meta.dirname, "worker.mjs"), {
  bindings: { SECRET: process.env.ROLCHAT_WEBHOOK_SECRET },
  unsafeDirectSockets: [{ host: "127.0.0.1", port: Number(process.env.PORT) }],
}).ready;
