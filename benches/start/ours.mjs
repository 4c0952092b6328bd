// A Worker that verifies one request with our receiver.

import { Receiver } from "rolchat-webhooks";

export default {
  fetch(request, { SECRET }) {
    const receiver = new Receiver({ secrets: SECRET, name: "bench", store: "memory:" });
    return receiver.on("*", (event) => event.data).fetch(request);
  },
};
