<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** What became of a delivery. Answer with $status, $headers and $body. */
final class Outcome
{
    /** @param array<string, string> $headers */
    public function __construct(
        public readonly int $status,
        public readonly string $code,
        public readonly string $hint,
        public readonly ?string $eventId,
        public readonly ?string $eventType,
        public readonly ?int $skew,
        public readonly ?int $secretIndex,
        public readonly ?float $storeTime,
        public readonly ?float $handlerTime,
        public readonly array $headers,
        public readonly string $body,
    ) {
    }
}
