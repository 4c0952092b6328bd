<?php

// A receiver for PHP-FPM. The path chooses its interface, and the query what goes wrong.

declare(strict_types=1);

use Nyholm\Psr7\{Factory\Psr17Factory, ServerRequest};
use RolChat\Webhooks\{Event, Receiver};

require __DIR__ . '/../../bindings-php/autoload.php';
require 'Nyholm/Psr7/autoload.php';

$secret = isset($_GET['unset']) ? null : getenv('ROLCHAT_WEBHOOK_SECRET');
$receiver = new Receiver($secret, 'served', $_GET['store'] ?? getenv('ROLCHAT_STORE'));
$receiver->on($_GET['type'] ?? 'conversation.created', function (Event $event): void {
    echo str_repeat('what a handler prints ', 10_000);
    isset($_GET['ending']) && header('HTTP/1.1 200 OK');
    match ($_GET['ending'] ?? null) {
        'exit' => exit,
        'throw' => throw new Exception('on purpose'),
        null => $event->data()['subject'] ?? throw new Exception('no subject'),
    };
});

if (str_starts_with($_SERVER['REQUEST_URI'], '/psr7')) {
    ob_start();
    $body = file_get_contents('php://input');
    $request = new ServerRequest($_SERVER['REQUEST_METHOD'], '/', getallheaders(), $body, '1.1', $_SERVER);
    $request->getBody()->getContents(); // As middleware that parses it does.
    $response = $receiver->psr7($request, new Psr17Factory());
    ob_end_clean();
    http_response_code($response->getStatusCode());
    echo $response->getBody();
} else {
    $receiver->respond();
}
