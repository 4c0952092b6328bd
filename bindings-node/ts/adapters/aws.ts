import type { HeaderSource } from "../headers.js";
import type { Endpoint } from "./endpoint.js";

/** As much as is used of an event from API Gateway, a load balancer or a function URL. */
export interface LambdaEvent {
  httpMethod?: string | undefined;
  headers?: HeaderSource | null | undefined;
  multiValueHeaders?: HeaderSource | null | undefined;
  body?: string | null | undefined;
  isBase64Encoded?: boolean | undefined;
  rawPath?: string | undefined;
  rawQueryString?: string | undefined;
  path?: string | undefined;
  queryStringParameters?: Record<string, string | undefined> | null | undefined;
  multiValueQueryStringParameters?: Record<string, string[] | undefined> | null | undefined;
  requestContext: {
    path?: string;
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
  const given = event.body ?? "";
  const { status, code, headers, body } = await endpoint.handle(
    event.isBase64Encoded ? globalThis.Buffer.from(given, "base64") : given,
    event.multiValueHeaders ?? event.headers ?? {},
    {
      method: event.httpMethod ?? http?.method,
      peer: (http ?? identity)?.sourceIp,
      url: urlOf(event),
    },
  );
  const lists = Object.entries(headers).map(([name, value]) => [name, [value]]);
  return {
    statusCode: status,
    body,
    isBase64Encoded: false,
    // API Gateway refuses this field, and a load balancer wants it.
    ...(elb ? { statusDescription: `${status} ${code}` } : {}),
    ...("multiValueHeaders" in event
      ? { multiValueHeaders: Object.fromEntries(lists) }
      : { headers }),
  };
}

function urlOf(event: LambdaEvent): string {
  const path = event.rawPath ?? event.requestContext.path ?? event.path ?? "";
  const fields = event.multiValueQueryStringParameters ?? event.queryStringParameters ?? {};
  const pairs = Object.entries(fields).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): [string, string] => [name, value]),
  );
  // A load balancer leaves them escaped.
  const rebuilt = event.requestContext.elb
    ? pairs.map((pair) => pair.join("=")).join("&")
    : String(new URLSearchParams(pairs));
  const query = event.rawQueryString ?? rebuilt;
  return query ? `${path}?${query}` : path;
}
