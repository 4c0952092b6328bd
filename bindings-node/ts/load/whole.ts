// What the main entry point and the test kit share, bundled once so that they share one core.

export * from "../index.js";
export * from "../testing.js";
