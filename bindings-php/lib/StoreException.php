<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/** The store failed, or gave no answer in time. */
final class StoreException extends \RuntimeException
{
}
