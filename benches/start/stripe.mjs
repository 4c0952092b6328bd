// A Worker that verifies one request with the stripe package.

import Stripe from "stripe";

export default {
  async fetch(request, { SECRET }) {
    const [body, proof] = [await request.text(), request.headers.get("stripe-signature")];
    await new Stripe("sk_test_unused").webhooks.constructEventAsync(body, proof, SECRET);
    return new Response("processed");
  },
};
