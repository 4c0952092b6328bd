// Node's half of providers.py.

import assert from "node:assert/strict";
import { parse } from "node:querystring";
import { Stripe as OurStripe, Twilio } from "rolchat-webhooks/providers";
import Stripe from "stripe";
import twilio from "twilio";
import { calling, given, race } from "./measure.mjs";

const { provider, secret, headers, url, count } = given;
const body = Buffer.from(given.body);
const ours = new { Twilio, Stripe: OurStripe }[provider]({ secrets: secret });
const [read, check] = {
  Twilio: [
    () => parse(body.toString()),
    (fields) => assert(twilio.validateRequest(secret, headers["x-twilio-signature"], url, fields)),
  ],
  Stripe: [
    () => body.toString(),
    (text) =>
      Stripe.webhooks.signature.verifyHeader(text, headers["stripe-signature"], secret, 300),
  ],
}[provider];
const ready = read();

const times = await race({
  ours: calling(count * 3, () => ours.verify(body, headers, { url })),
  SDK: calling(count * 3, () => check(read())),
  "SDK, given parsed input": calling(count * 3, () => check(ready)),
});
console.log(JSON.stringify(times));
