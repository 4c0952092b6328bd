// What the runners for Node and workerd share.

export function ensure(passed) {
  if (!passed) throw new Error("refused");
}

/** The contenders that only our own API is needed for. */
export function common({ Receiver, Signer, Verifier }, { secret, store, data }) {
  const verifier = new Verifier({ secrets: secret });
  const receiving = (code, options) => {
    const receiver = new Receiver({ secrets: secret, name: "bench", store, ...options });
    receiver.on("*", (event) => data === "unread" || event.data);
    const receive = async (body, headers) =>
      ensure((await receiver.handle(body, headers)).code === code);
    return [receive, async () => ensure(await receiver.drain())];
  };
  const refusing = (check) => (body, headers) => {
    try {
      check(body, headers);
    } catch {
      return;
    }
    ensure(false);
  };
  const wrong = new Verifier({ secrets: `${secret}?` });
  const signer = new Signer({ secrets: secret });
  return {
    verify: (body, headers) => verifier.verify(body, headers),
    read: (body, headers) => verifier.verify(body, headers).event().data,
    sign: (body) => signer.sign(body, { id: "evt_1" }),
    reject: refusing((body, headers) => wrong.verify(body, headers)),
    acceptAndRaise: refusing((body, headers) => ensure(!verifier.verify(body, headers))),
    refusing,
    receiving,
  };
}

export function signedHeaders(timestamp, mac) {
  return {
    "X-RolChat-Timestamp": timestamp,
    "X-RolChat-Signature": `sha256=${mac}`,
    "X-RolChat-Event-Id": "evt_1",
    "X-RolChat-Nonce": `nonce_${crypto.randomUUID()}`,
  };
}

/** Gives the function that answers each message. `encode` turns a body into bytes. */
export function session(works, encode) {
  let contenders;
  let requests;
  return async (message) => {
    if (message.work) {
      contenders = await works[message.work](message);
      return Object.keys(contenders);
    }
    requests = message.requests?.map(([body, headers]) => [encode(body), headers]) ?? requests;
    const call = contenders[message.name];
    const total = requests.length * message.repeat;
    let next = 0;
    const serve = async () => {
      while (next < total) {
        const request = requests[next++ % requests.length];
        const result = call(request[0], request[1]);
        if (result instanceof Promise) await result;
      }
    };
    const start = performance.now();
    await Promise.all(Array.from({ length: message.atOnce }, serve));
    return (performance.now() - start) * 1000;
  };
}

/** Claiming and completing, by hand. */
export function inMemory() {
  const seen = new Map();
  const add = (key) => !seen.has(key) && seen.set(key, "claimed");
  return [(nonce, event) => add(nonce) && add(event), (event) => seen.set(event, "done")];
}
