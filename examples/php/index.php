<?php

// Receiving in plain PHP, under PHP-FPM or any other server.

declare(strict_types=1);

use RolChat\Webhooks\{Event, Receiver};

require __DIR__ . '/../../bindings-php/autoload.php'; // With Composer: vendor/autoload.php

if (parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH) !== '/webhooks/rolchat') {
    http_response_code(404);
    exit;
}

$store = getenv('ROLCHAT_STORE') ?: 'sqlite:' . dirname(__DIR__) . '/webhooks.db';
$receiver = new Receiver(getenv('ROLCHAT_WEBHOOK_SECRET'), name: 'example', store: $store);

$receiver->on('conversation.created', function (Event $event): void {
    $subject = $event->data()['subject'] ?? throw new DomainException('the conversation has no subject');
    error_log(json_encode($event->id) . ' is about ' . json_encode($subject, JSON_UNESCAPED_UNICODE));
});

$receiver->respond();
