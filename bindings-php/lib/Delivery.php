<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** Proof that a request was fresh and genuine. */
final class Delivery
{
    /**
     * @internal
     * @param array<string, mixed> $headers
     */
    public function __construct(
        private readonly Native\Verifier $verifier,
        public readonly string $raw,
        private readonly array $headers,
        public readonly int $timestamp,
    ) {
    }

    /** @throws VerificationException If the body is no event. */
    public function event(): Event
    {
        $fields = $this->verifier->dangerReadEvent($this->raw, $this->headers);
        return \is_int($fields[0]) ? throw new VerificationException($fields) : new Event($fields, $this->raw);
    }

    /** @return array<string, int> */
    public function __debugInfo(): array
    {
        return ['timestamp' => $this->timestamp];
    }
}
