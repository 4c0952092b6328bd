<?php

// Reads a request as JSON, and then for each line that names a contender, prints its microseconds.

declare(strict_types=1);

require __DIR__ . '/../bindings-php/autoload.php';

['body' => $body, 'headers' => $headers, 'count' => $count, 'secret' => $secret] = json_decode(fgets(STDIN), true);
$verifier = new RolChat\Webhooks\Verifier($secret);
$keyed = hash_init('sha256', HASH_HMAC, $secret);

$contenders = [
    'ours' => fn () => $verifier->verify($body, $headers),
    'by hand' => function () use ($body, $headers, $secret): void {
        $time = $headers['x-rolchat-timestamp'];
        abs(time() - (int) $time) <= 300 || throw new Exception('stale');
        $expected = 'sha256=' . hash_hmac('sha256', "$time.$body", $secret);
        hash_equals($expected, $headers['x-rolchat-signature']) || throw new Exception('forged');
    },
    'by hand, tuned' => function () use ($body, $headers, $keyed): void {
        $time = $headers['x-rolchat-timestamp'];
        abs(time() - (int) $time) <= 300 || throw new Exception('stale');
        $mac = hash_copy($keyed);
        hash_update($mac, "$time.");
        hash_update($mac, $body);
        hash_equals('sha256=' . hash_final($mac), $headers['x-rolchat-signature']) || throw new Exception('forged');
    },
];
while ($verify = $contenders[trim((string) fgets(STDIN))] ?? null) {
    for ($start = hrtime(true), $left = $count; $left > 0; $left--) {
        $verify();
    }
    echo (hrtime(true) - $start) / 1000 / $count, "\n";
}
