// The same on the edge runtime, which has no files or sockets. The memory store forgets when an
// instance stops, so in production give it a store of your own, over HTTP.

import { Receiver } from "rolchat-webhooks";

const receiver = new Receiver({
  secrets: process.env.ROLCHAT_WEBHOOK_SECRET,
  name: "example",
  store: "memory:",
});

receiver.on("conversation.created", (event) => {
  console.log("%s is about %j", event.id, event.data.subject);
});

export const runtime = "edge";
export const POST = receiver.fetch;
