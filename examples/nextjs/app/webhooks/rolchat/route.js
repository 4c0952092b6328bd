// Receiving in a Next.js route. `next build` runs this file, so it needs the secret too.

import { Receiver } from "rolchat-webhooks";

const receiver = new Receiver({
  secrets: process.env.ROLCHAT_WEBHOOK_SECRET,
  name: "example",
  store: process.env.ROLCHAT_STORE ?? "sqlite:webhooks.db",
});

receiver.on("conversation.created", (event) => {
  console.log("%s is about %j", event.id, event.data.subject);
});

export const POST = receiver.fetch;
