// Node's half of verify.py.

import { createSecretKey } from "node:crypto";
import * as octokit from "@octokit/webhooks-methods";
import { Verifier } from "rolchat-webhooks";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { calling, given, race, timed, verifyByHand } from "./measure.mjs";

const { secret, headers, count } = given;
const body = Buffer.from(given.body);

const verifier = new Verifier({ secrets: secret });
const key = createSecretKey(Buffer.from(secret));
const standard = new Webhook(btoa(secret));
const standardHeaders = {
  ...headers,
  "webhook-id": "a",
  "webhook-timestamp": headers["x-rolchat-timestamp"],
  "webhook-signature": standard.sign("a", new Date(headers["x-rolchat-timestamp"] * 1000), body),
};
const stripeHeader = Stripe.webhooks.generateTestHeaderString({ payload: given.body, secret });
const octokitHeader = await octokit.sign(secret, given.body);

const times = await race({
  ours: calling(count, () => verifier.verify(body, headers)),
  "by hand": calling(count, () => verifyByHand(secret, body, headers)),
  "by hand, tuned": calling(count, () => verifyByHand(key, body, headers)),
  standardwebhooks: calling(count, () =>
    standard.verify(body, standardHeaders, { jsonParse: false }),
  ),
  stripe: calling(count, () =>
    Stripe.webhooks.signature.verifyHeader(body, stripeHeader, secret, 300),
  ),
  // It takes only text, which it is given ready-made, and it checks no timestamp.
  octokit: () =>
    timed(count, async () => {
      for (let n = 0; n < count; n++) {
        if (!(await octokit.verify(secret, given.body, octokitHeader))) throw new Error("forged");
      }
    }),
});
console.log(JSON.stringify(times));
