export default {
  // Node routes load a native addon, which cannot be bundled.
  serverExternalPackages: ["rolchat-webhooks"],
  // Only because the examples share one node_modules.
  turbopack: { root: `${import.meta.dirname}/..` },
};
