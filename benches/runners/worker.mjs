// The Worker behind workerd.mjs. "By hand" imports its key for each request, as is usual.

import * as sdk from "rolchat-webhooks";
import { common, ensure, inMemory, session, signedHeaders } from "./session.mjs";
import { canonical, check, importKey } from "./web-by-hand.mjs";

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** Both rivals, each followed by `then` once the request has passed. */
async function rivals(secret, then = () => {}) {
  const kept = await importKey(secret);
  const checking = (isKept) => async (body, headers) => {
    const key = isKept ? kept : await importKey(secret);
    await check(key, body, headers["x-rolchat-timestamp"], headers["x-rolchat-signature"]);
    return then(body, headers);
  };
  return { "by hand": checking(false), tuned: checking(true) };
}

const parse = (body) => JSON.parse(decoder.decode(body));

/** It keeps nothing, so that what memory grows by is ours. */
const forgetful = {
  admit: ({ guards, claim }) => ({ guards: guards.map(({ value }) => value), claim: claim.value }),
  renew: () => true,
  complete() {},
  release() {},
};

const works = {
  verify: async (given) => ({ ours: common(sdk, given).verify, ...(await rivals(given.secret)) }),
  read: async (given) => ({
    ours: common(sdk, given).read,
    ...(await rivals(given.secret, (body) => parse(body).data)),
  }),
  async reject(given) {
    const [ours, { tuned }] = [common(sdk, given), await rivals(`${given.secret}?`)];
    return {
      ours: ours.reject,
      tuned: (body, headers) => tuned(body, headers).then(ensure, () => {}),
      "accepting and raising": ours.acceptAndRaise,
    };
  },
  async sign(given) {
    const key = await importKey(given.secret);
    const tuned = async (body) => {
      const timestamp = String(Math.floor(Date.now() / 1000));
      const mac = await crypto.subtle.sign("HMAC", key, canonical(timestamp, body));
      return signedHeaders(timestamp, new Uint8Array(mac).toHex());
    };
    return { ours: common(sdk, given).sign, tuned };
  },
  async receive({ secret, store, data }) {
    const [claim, complete] = inMemory();
    const handle = (body, headers) => {
      const event = `event:${parse(body).id}`;
      ensure(claim(`nonce:${headers["x-rolchat-nonce"]}`, event));
      complete(event);
    };
    const ours = common(sdk, { secret, data, store: store ?? forgetful }).receiving("processed")[0];
    return { ours, ...(await rivals(secret, handle)) };
  },
};

const answer = session(works, (text) => encoder.encode(text));

export default { fetch: async (request) => Response.json(await answer(await request.json())) };
