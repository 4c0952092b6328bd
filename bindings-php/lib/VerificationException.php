<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** A request is not fresh or not genuine. Answer with $status, and keep $hint for your log. */
final class VerificationException extends \RuntimeException
{
    public readonly int $status;
    public readonly string $hint;

    /** The outcome's code, such as "bad_signature". An exception's own code must be a number. */
    public readonly string $reason;

    /**
     * @internal
     * @param array{int, string, string} $refusal
     */
    public function __construct(array $refusal)
    {
        [$this->status, $this->reason, $this->hint] = $refusal;
        parent::__construct("$this->status $this->reason: $this->hint", $this->status);
    }
}
