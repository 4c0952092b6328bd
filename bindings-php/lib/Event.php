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

    private readonly int $start;
    private readonly int $end;
    private mixed $data = null;

    /**
     * @internal
     * @param list<mixed> $envelope
     */
    public function __construct(array $envelope, public readonly string $raw)
    {
        [$this->id, $this->type, $this->occurredAt, $this->timestamp, $this->attempt, $this->start, $this->end]
            = $envelope;
    }

    /**
     * The body's `data`, parsed on first use; for automation, the whole body. Objects are arrays,
     * and an integer past 64 bits is a string.
     *
     * @throws \UnexpectedValueException If it is nested too deeply.
     */
    public function data(): mixed
    {
        if ($this->data === null && $this->end !== 0) {
            $json = substr($this->raw, $this->start, $this->end - $this->start);
            $json = Native\Verifier::readableData($json) ?? $json;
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
