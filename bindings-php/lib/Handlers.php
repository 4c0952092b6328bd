<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

use Psr\Log\LoggerInterface;

/**
 * Calls the user's handlers, and reports what became of each event.
 *
 * @internal
 */
final class Handlers
{
    /** @var array<int, callable(Event): mixed> */
    public array $byNumber = [];

    public function __construct(private readonly ?LoggerInterface $logger, private readonly ?\Closure $hook)
    {
    }

    public function run(Native\Reply $reply, #[\SensitiveParameter] mixed $body = null): Outcome
    {
        if ($reply->isOutcome()) {
            return $this->report($reply);
        }
        try {
            $event = new Event($reply->envelope(), $reply->takeRaw() ?? $body);
            if ($this->byNumber[$reply->handler()]($event) instanceof \Generator) {
                throw new \LogicException('a handler cannot yield: calling it would not run it');
            }
        } catch (\Throwable $error) {
            return $this->report($reply->finish($error::class . ': ' . $error->getMessage()), $error);
        }
        return $this->report($reply->finish());
    }

    private function report(Native\Reply $reply, ?\Throwable $error = null): Outcome
    {
        $fields = Wire::value($reply);
        if ($fields['log'] !== null) {
            $this->log(...$fields['log'], error: $error);
        }
        unset($fields['log']);
        $outcome = new Outcome(...$fields);
        try {
            $this->hook?->__invoke($outcome);
        } catch (\Throwable $error) {
            $this->log('error', 'onOutcome failed', $error);
        }
        return $outcome;
    }

    public function log(string $level, string $line, ?\Throwable $error = null): void
    {
        if ($this->logger === null) {
            error_log(rtrim("rolchat-webhooks: $line\n$error"));
            return;
        }
        try {
            // The line names an event, so it must not be read as a template.
            $this->logger->log($level, '{outcome}', array_filter(['outcome' => $line, 'exception' => $error]));
        } catch (\Throwable) {
            // A logger's failure must not change the answer.
        }
    }
}
