// Our route, and the five checks by hand, in a Worker. Both remember in memory.

import { env } from "cloudflare:workers";
import { Receiver } from "rolchat-webhooks";
import { ensure, inMemory } from "../runners/session.mjs";
import { check, importKey } from "../runners/web-by-hand.mjs";

const receiver = new Receiver({ secrets: env.SECRET, name: "bench", store: "memory:" });
receiver.on("*", (event) => event.data);
const [decoder, [claim, complete]] = [new TextDecoder(), inMemory()];

async function byHand(request) {
  const [body, header] = [
    await request.bytes(),
    (name) => request.headers.get(`x-rolchat-${name}`),
  ];
  await check(await importKey(env.SECRET), body, header("timestamp"), header("signature"));
  const event = `event:${JSON.parse(decoder.decode(body)).id}`;
  ensure(claim(`nonce:${header("nonce")}`, event));
  complete(event);
  return new Response("processed");
}

export default {
  fetch: (request, ...platform) =>
    request.url.endsWith("/ours") ? receiver.fetch(request, ...platform) : byHand(request),
};
