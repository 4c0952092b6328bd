// Receiving in Fastify.

import Fastify from "fastify";
import { Receiver } from "rolchat-webhooks";

const receiver = new Receiver({
  secrets: process.env.ROLCHAT_WEBHOOK_SECRET,
  name: "example",
  store: process.env.ROLCHAT_STORE ?? "sqlite:webhooks.db",
});

receiver.on("conversation.created", (event) => {
  console.log("%s is about %j", event.id, event.data.subject);
});

const app = Fastify();
app.register(receiver.fastify, { prefix: "/webhooks/rolchat" });
await app.listen({ port: Number(process.env.PORT), host: "127.0.0.1" });
