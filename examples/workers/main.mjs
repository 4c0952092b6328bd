// Receiving in a Cloudflare Worker. Durable Objects deduplicate, and a Queue takes the slow work.

import { env } from "cloudflare:workers";
import { Receiver } from "rolchat-webhooks";
import { durableObjectStore } from "rolchat-webhooks/cloudflare";

export { WebhookStore } from "rolchat-webhooks/cloudflare";

const receiver = new Receiver({
  secrets: env.ROLCHAT_WEBHOOK_SECRET,
  name: "example",
  store: durableObjectStore(env.WEBHOOK_STORE),
});

// RolChat gets its 200 only once the Queue has the message. A message holds 128 KB, so send what
// the work needs rather than the whole event.
receiver.on("conversation.created", (event) =>
  env.SLOW_WORK.send({ id: event.id, subject: event.data.subject }),
);

export default {
  fetch(request, env, context) {
    if (new URL(request.url).pathname !== "/webhooks/rolchat")
      return new Response(null, { status: 404 });
    return receiver.fetch(request, env, context);
  },

  // A Queue, too, may deliver a message more than once.
  async queue(batch) {
    for (const { body } of batch.messages) console.log("%s is about %j", body.id, body.subject);
  },
};
