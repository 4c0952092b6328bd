<?php

// The extension's classes, for editors and static analysers. Programs use those in lib/ instead.
// Configuration, calls and replies are the JSON that docs/c.md describes.

namespace RolChat\Webhooks\Native;

/** A value, an outcome, or a claim on an event. */
class Reply
{
    public function json(): string
    {
    }

    public function isOutcome(): bool
    {
    }

    /** A claim's handler, by number. */
    public function handler(): ?int
    {
    }

    /** A claim's event: the fields of C's RolchatEvent, as a list. */
    public function envelope(): ?array
    {
    }

    /** The body of a claim from the inbox, once. */
    public function takeRaw(): ?string
    {
    }

    /** Ends a claim, with a description of the handler's error if it threw. */
    public function finish(?string $error = null): Reply
    {
    }
}

class Verifier
{
    public static function make(string $config): Verifier
    {
    }

    /** @return int|array The timestamp of a genuine request, or else a status, a code and a hint. */
    public function verify(mixed $body, array $headers, ?float $now = null): mixed
    {
    }

    /** The envelope of a request that verify() has passed, or a refusal as above. It checks no signature. */
    public function dangerReadEvent(mixed $body, array $headers): array
    {
    }

    public function explain(mixed $body, array $headers, ?float $now = null): Reply
    {
    }

    public function setSecrets(string $config): void
    {
    }

    /** Gives null if the data can be parsed as it is. */
    public static function readableData(string $json): ?string
    {
    }
}

class Signer
{
    public static function make(string $config): Signer
    {
    }

    public function sign(string $body, ?string $id = null, ?int $attempt = null, ?float $now = null): array
    {
    }

    public static function generateSecret(): string
    {
    }
}

class Receiver
{
    /** With $is_served, its store stays open for later requests. */
    public static function make(string $config, bool $is_served): Receiver
    {
    }

    public function verifier(): Verifier
    {
    }

    public function receive(
        mixed $body,
        array $headers,
        bool $is_cgi,
        ?string $method = null,
        ?string $peer = null,
        ?float $now = null,
    ): Reply {
    }

    public function call(string $call): Reply
    {
    }

    public function worker(): Worker
    {
    }
}

class Worker
{
    /** Waits briefly for a claim, or for an outcome to log. */
    public function poll(): ?Reply
    {
    }

    public function due(): ?Reply
    {
    }
}
