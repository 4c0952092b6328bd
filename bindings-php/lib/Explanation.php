<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** Why a request fails. There are no causes if it verifies. */
final class Explanation
{
    /** @param list<string> $causes */
    public function __construct(public readonly array $causes, public readonly string $hint)
    {
    }
}
