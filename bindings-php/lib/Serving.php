<?php

declare(strict_types=1);

namespace RolChat\Webhooks;

use Psr\Http\Message\ResponseFactoryInterface;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;

/**
 * The part of a receiver that reads requests and answers them.
 *
 * @internal
 */
trait Serving
{
    /** Handles the current request, from php://input and $_SERVER, and sends the response. */
    public function respond(): Outcome
    {
        $http = $this->ask(['http' => null]);
        $body = file_get_contents('php://input', length: $http['maxBodyBytes'] + 1);
        $method = $_SERVER['REQUEST_METHOD'] ?? null;
        $this->setStatus($http['unfinishedStatus']);
        ignore_user_abort(true);
        $depth = ob_get_level();
        // Whatever a handler prints would send the status too soon, and reach the sender. If it
        // exits, this is the last chance to undo a status of its own.
        ob_start(function () use ($http): string {
            headers_sent() || Wire::setStatus($http['unfinishedStatus']);
            return '';
        }, 1 << 16);
        try {
            $reply = $this->native->receive($body, $_SERVER, true, $method, $_SERVER['REMOTE_ADDR'] ?? null);
            $outcome = $this->handlers->run($reply, $body);
        } finally {
            while (ob_get_level() > $depth && ob_end_clean()) {
                continue;
            }
        }
        $this->setStatus($outcome->status, $outcome->headers);
        echo $outcome->body;
        return $outcome;
    }

    /** Handles a PSR-7 request, and makes the response. */
    public function psr7(ServerRequestInterface $request, ResponseFactoryInterface $factory): ResponseInterface
    {
        $http = $this->ask(['http' => null]);
        $stream = $request->getBody();
        if ($stream->isSeekable()) {
            $stream->rewind();
        }
        for ($body = ''; \strlen($body) <= $http['maxBodyBytes'] && $stream->isReadable() && !$stream->eof();) {
            $body .= $stream->read(1 << 16);
        }
        $peer = $request->getServerParams()['REMOTE_ADDR'] ?? null;
        $outcome = $this->handle($body, $request->getHeaders(), $request->getMethod(), $peer);

        $response = $factory->createResponse($outcome->status);
        foreach ($outcome->headers as $name => $value) {
            $response = $response->withHeader($name, $value);
        }
        $response->getBody()->write($outcome->body);
        return $response;
    }

    /** @param array<string, string> $headers */
    private function setStatus(int $status, array $headers = []): void
    {
        if (headers_sent($file, $line)) {
            $cause = "output at $file:$line, such as a byte order mark or a warning, has sent the status";
            $this->handlers->log('error', "$cause, so RolChat cannot be told $status; remove it");
            return;
        }
        Wire::setStatus($status);
        foreach ($headers as $name => $value) {
            header("$name: $value");
        }
    }
}
