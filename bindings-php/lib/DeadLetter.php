<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** An event that the inbox gave up on, at $failedAt in Unix seconds. */
final class DeadLetter
{
    public function __construct(
        public readonly Event $event,
        public readonly string $error,
        public readonly int $failedAt,
    ) {
    }
}
