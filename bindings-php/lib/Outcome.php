<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** What became of a delivery. Answer with $status, and put only $code in the response. */
final class Outcome
{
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
    ) {
    }
}
