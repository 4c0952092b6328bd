// Receiving in Hono. This runs on Node, on Deno (deno run -A main.mjs) and on Bun (bun main.mjs).

import process from "node:process";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { Receiver } from "rolchat-webhooks";

const receiver = new Receiver({
  secrets: process.env.ROLCHAT_WEBHOOK_SECRET,
  name: "example",
  store: process.env.ROLCHAT_STORE ?? "sqlite:webhooks.db",
});

receiver.on("conversation.created", (event) => {
  console.log("%s is about %j", event.id, event.data.subject);
});

const app = new Hono();
app.all("/webhooks/rolchat", receiver.hono);

const server = { fetch: app.fetch, port: Number(process.env.PORT), hostname: "127.0.0.1" };
if (globalThis.Deno) Deno.serve(server, app.fetch);
else if (globalThis.Bun) Bun.serve(server);
else serve(server);
