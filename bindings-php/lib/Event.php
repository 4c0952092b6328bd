<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** A genuine event. */
final class Event
{
    public readonly string $id;
    public readonly string $type;
    public readonly ?string $occurredAt;
    public readonly int $timestamp;
    public readonly ?int $attempt;

    /** @var ?array{int, int} */
    private readonly ?array $span;
    private mixed $data = null;

    /**
     * @internal
     * @param array<string, mixed> $envelope
     */
    public function __construct(array $envelope, public readonly string $raw)
    {
        [
            'id' => $this->id,
            'type' => $this->type,
            'occurredAt' => $this->occurredAt,
            'timestamp' => $this->timestamp,
            'attempt' => $this->attempt,
            'dataSpan' => $this->span,
        ] = $envelope;
    }

    /**
     * The body's `data`, parsed on first use; for automation, the whole body. Objects are arrays,
     * and an integer past 64 bits is a string.
     *
     * @throws \UnexpectedValueException If it is nested too deeply.
     */
    public function data(): mixed
    {
        if ($this->data === null && $this->span !== null) {
            $json = Native\Verifier::readableData(substr($this->raw, $this->span[0], $this->span[1] - $this->span[0]));
            $this->data = json_decode($json, true, flags: JSON_THROW_ON_ERROR | JSON_BIGINT_AS_STRING);
        }
        return $this->data;
    }

    /** @return array<string, string> */
    public function __debugInfo(): array
    {
        return ['id' => $this->id, 'type' => $this->type];
    }
}
