// Receiving in Express.

import express from "express";
import { Receiver } from "rolchat-webhooks";

const receiver = new Receiver({
  secrets: process.env.ROLCHAT_WEBHOOK_SECRET,
  name: "example",
  store: process.env.ROLCHAT_STORE ?? "sqlite:webhooks.db",
});

receiver.on("conversation.created", (event) => {
  console.log("%s is about %j", event.id, event.data.subject);
});

const app = express();
// Before the parser, which would use up the bytes that are signed.
app.all("/webhooks/rolchat", receiver.node);
app.use(express.json());
app.listen(Number(process.env.PORT), "127.0.0.1");
