"""AWS Lambda, behind API Gateway (either payload format), a load balancer or a function URL."""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

if TYPE_CHECKING:
    from .._receiver import Receiver


def respond(receiver: "Receiver", event: Mapping[str, Any]) -> dict[str, Any]:
    context = event.get("requestContext")
    if not context:
        raise ValueError("this is not an HTTP event; in API Gateway, use a proxy integration")
    http = context.get("http") or context.get("identity") or {}
    body = event.get("body") or ""
    outcome = receiver.handle(
        base64.b64decode(body) if event.get("isBase64Encoded") else body,
        event.get("multiValueHeaders") or event.get("headers") or {},
        method=event.get("httpMethod") or http.get("method"),
        peer=http.get("sourceIp"),
        url=_url(event, context),
    )
    response: dict[str, Any] = {
        "statusCode": outcome.status,
        "body": outcome.body,
        "isBase64Encoded": False,
    }
    # API Gateway refuses this field, and a load balancer wants it.
    if "elb" in context:
        response["statusDescription"] = f"{outcome.status} {outcome.code}"
    if "multiValueHeaders" in event:
        return response | {
            "multiValueHeaders": {name: [value] for name, value in outcome.headers.items()}
        }
    return response | {"headers": outcome.headers}


def _url(event: Mapping[str, Any], context: Mapping[str, Any]) -> str:
    path: str = event.get("rawPath") or context.get("path") or event.get("path") or ""
    query = event.get("rawQueryString")
    if query is None:
        fields = (
            event.get("multiValueQueryStringParameters") or event.get("queryStringParameters") or {}
        )
        # A load balancer leaves them escaped.
        query = urlencode(fields, doseq=True, safe="%+" if "elb" in context else "")
    return f"{path}?{query}" if query else path
