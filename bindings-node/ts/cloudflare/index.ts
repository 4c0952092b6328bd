export { WebhookStore } from "./object.js";
export { durableObjectStore } from "./shards.js";
