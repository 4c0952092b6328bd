import type { HeaderSource } from "../headers.js";
import { type Endpoint, responseHeaders } from "./endpoint.js";

/** As much as is used of an event from API Gateway, a load balancer or a function URL. */
export interface LambdaEvent {
  httpMethod?: string | undefined;
  headers?: HeaderSource | null | undefined;
  multiValueHeaders?: HeaderSource | null | undefined;
  body?: string | null | undefined;
  isBase64Encoded?: boolean | undefined;
  requestContext: {
    http?: { method: string; sourceIp: string };
    identity?: { sourceIp: string };
    elb?: unknown;
  };
}

export interface LambdaResponse {
  statusCode: number;
  statusDescription?: string;
  headers?: Record<string, string>;
  multiValueHeaders?: Record<string, string[]>;
  body: string;
  isBase64Encoded: boolean;
}

/** @internal */
export async function answerLambda(
  endpoint: Endpoint,
  event: LambdaEvent,
): Promise<LambdaResponse> {
  if (!event.requestContext)
    throw new TypeError("this is not an HTTP event; in API Gateway, use a proxy integration");
  const { http, identity, elb } = event.requestContext;
  const body = event.body ?? "";
  const { status, code } = await endpoint.handle(
    event.isBase64Encoded ? globalThis.Buffer.from(body, "base64") : body,
    event.multiValueHeaders ?? event.headers ?? {},
    { method: event.httpMethod ?? http?.method, peer: (http ?? identity)?.sourceIp },
  );
  const headers = responseHeaders();
  const lists = Object.entries(headers).map(([name, value]) => [name, [value]]);
  return {
    statusCode: status,
    body: code,
    isBase64Encoded: false,
    // API Gateway refuses this field, and a load balancer wants it.
    ...(elb ? { statusDescription: `${status} ${code}` } : {}),
    ...("multiValueHeaders" in event
      ? { multiValueHeaders: Object.fromEntries(lists) }
      : { headers }),
  };
}
