// The rival in gateway.py: an API that adds a job, and a worker that signs and posts it.

import { createHmac, randomUUID } from "node:crypto";
import { Agent, createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { Queue, Worker } from "bullmq";

const [redisPort, port, sinkPort] = process.argv.slice(2).map(Number);
const connection = { host: "127.0.0.1", port: redisPort };
const queue = new Queue("webhooks", { connection });
const sink = {
  host: "127.0.0.1",
  port: sinkPort,
  method: "POST",
  agent: new Agent({ keepAlive: true }),
};

function deliver({ data: body, name: id }) {
  const timestamp = Math.floor(Date.now() / 1000);
  const mac = createHmac("sha256", "a-secret").update(`${timestamp}.`).update(body).digest("hex");
  const headers = {
    "Content-Type": "application/json",
    "X-RolChat-Timestamp": timestamp,
    "X-RolChat-Signature": `sha256=${mac}`,
    "X-RolChat-Nonce": randomUUID(),
    "X-RolChat-Event-Id": id,
  };
  return new Promise((resolve, reject) => {
    const judge = (response) =>
      response.resume().statusCode < 300 ? resolve() : reject(new Error("refused"));
    request({ ...sink, headers }, judge)
      .on("error", reject)
      .end(body);
  });
}

new Worker("webhooks", deliver, { connection, concurrency: 64 });

createServer(async (given, response) => {
  const event = { id: randomUUID(), occurred_at: new Date(), ...(await json(given)) };
  await queue.add(event.id, JSON.stringify(event), { attempts: 8, backoff: 15_000 });
  response.writeHead(202).end(JSON.stringify({ id: event.id }));
}).listen(port, "127.0.0.1");
