// Starts a Worker in a new isolate, and answers with the microseconds until its first response.

async function start(env, name, modules, { body, headers }) {
  const code = {
    compatibilityDate: "2025-06-01",
    mainModule: "worker.js",
    modules,
    env: { SECRET: env.SECRET },
    globalOutbound: null,
  };
  const before = performance.now();
  const worker = env.LOADER.get(name, () => code).getEntrypoint();
  const text = await (
    await worker.fetch("http://worker/", { method: "POST", body, headers })
  ).text();
  if (text !== "processed") throw new Error(text);
  return (performance.now() - before) * 1000;
}

export default {
  async fetch(request, env) {
    const given = await request.json();
    // An empty one goes first, so that what workerd sets up once is not counted.
    const empty = 'export default { fetch: () => new Response("processed") }';
    await start(env, "empty", { "worker.js": empty }, given);
    const modules = { "worker.js": given.script };
    for (const [name, bytes] of given.wasm) modules[name] = { wasm: Uint8Array.fromBase64(bytes) };
    return Response.json(await start(env, "timed", modules, given));
  },
};
