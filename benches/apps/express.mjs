// Our route, and the five checks by hand, in Express. Both remember in memory.

import express from "express";
import { Receiver } from "rolchat-webhooks";
import { checkByHand } from "../runners/node-by-hand.mjs";
import { ensure, inMemory } from "../runners/session.mjs";

const secret = process.env.ROLCHAT_WEBHOOK_SECRET;
const receiver = new Receiver({ secrets: secret, name: "bench", store: "memory:" });
const [check, [claim, complete]] = [checkByHand(secret), inMemory()];

express()
  .all("/ours", receiver.on("*", (event) => event.data).node)
  .post("/by-hand", express.raw({ type: "*/*" }), ({ body, headers }, response) => {
    check(body, headers);
    const event = `event:${JSON.parse(body.toString()).id}`;
    ensure(claim(`nonce:${headers["x-rolchat-nonce"]}`, event));
    complete(event);
    response.end("processed");
  })
  .listen(Number(process.env.PORT), "127.0.0.1");
