<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

/**
 * The part of a receiver that works on its inbox and looks after it.
 *
 * @internal
 */
trait Inbox
{
    /**
     * Runs handlers on the inbox's events, one at a time. Once $until returns true, or with pcntl on
     * SIGTERM or SIGINT, it finishes the one that is running and returns.
     *
     * @param ?callable(): bool $until
     */
    public function work(?callable $until = null): void
    {
        $worker = $this->native->worker();
        [$stopped, $usual] = [false, []];
        foreach (function_exists('pcntl_signal') ? [SIGTERM, SIGINT] : [] as $signal) {
            $usual[$signal] = pcntl_signal_get_handler($signal);
            pcntl_signal($signal, function () use (&$stopped): void {
                $stopped = true;
            });
        }
        try {
            while (($usual === [] || pcntl_signal_dispatch()) && !$stopped && !($until && $until())) {
                if ($reply = $worker->poll()) {
                    $this->handlers->run($reply);
                }
            }
        } finally {
            array_walk($usual, fn (mixed $handler, int $signal): bool => pcntl_signal($signal, $handler));
        }
    }

    /**
     * Runs what is due in the inbox, and returns how many handlers ran.
     *
     * @throws StoreException
     */
    public function drain(): int
    {
        $worker = $this->native->worker();
        for ($count = 0; $reply = $worker->due(); $count += (int) !$reply->isOutcome()) {
            $this->handlers->run($reply);
        }
        return $count;
    }

    /** Reports on the store and the inbox. A store that is down does not make it throw. */
    public function health(): Health
    {
        return new Health(...$this->ask(['health' => null]));
    }

    /**
     * Lists up to $limit dead letters (100 by default), from after the one with the id $after.
     *
     * @return list<DeadLetter>
     * @throws StoreException
     */
    public function deadLetters(?int $limit = null, ?string $after = null): array
    {
        return array_map(
            fn (array $letter): DeadLetter => new DeadLetter(
                new Event($letter['event'], base64_decode($letter['raw'])),
                $letter['error'],
                $letter['failedAt'],
            ),
            $this->ask(['deadLetters' => [$limit, $after]]),
        );
    }

    /**
     * Gives a dead letter a fresh set of attempts. Returns whether there was one.
     *
     * @throws StoreException
     */
    public function redrive(string $eventId): bool
    {
        return $this->ask(['redrive' => $eventId]);
    }

    /**
     * Does so for every dead letter. Returns how many there were.
     *
     * @throws StoreException
     */
    public function redriveAll(): int
    {
        // PHP lets a call pass more arguments than are declared.
        if (func_num_args() > 0) {
            throw new \InvalidArgumentException('redriveAll() takes nothing; for one, use redrive($id)');
        }
        return $this->ask(['redriveAll' => null]);
    }

    /**
     * Deletes a dead letter for good. Returns whether there was one.
     *
     * @throws StoreException
     */
    public function discard(string $eventId): bool
    {
        return $this->ask(['discard' => $eventId]);
    }
}
