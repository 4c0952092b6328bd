import type { Endpoint } from "./endpoint.js";
import { type NodeRequest, type NodeStream, receive } from "./node.js";

interface Reply {
  code(status: number): Reply;
  headers(headers: Record<string, string>): Reply;
  send(body: string): Reply;
}

/** As much of a Fastify instance as is used. */
interface Scope {
  removeAllContentTypeParsers(): void;
  addContentTypeParser(
    type: string,
    parser: (request: unknown, stream: NodeStream) => Promise<NodeStream>,
  ): void;
  all(
    path: string,
    handler: (request: { raw: NodeRequest; body?: NodeStream }, reply: Reply) => Promise<Reply>,
  ): void;
}

/**
 * A plugin has a scope of its own, so the application's other routes keep their parsers.
 * @internal
 */
export function routeFastify(endpoint: Endpoint, given: unknown): void {
  const scope = given as Scope;
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser("*", async (_request, stream) => stream);
  scope.all("/", async ({ raw, body }, reply) => {
    const outcome = await receive(endpoint, raw, body ?? raw);
    return reply.code(outcome.status).headers(outcome.headers).send(outcome.body);
  });
}
