<?php

// For programs that do not use Composer.

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/lib/' . preg_replace('/^RolChat\\\\Webhooks\\\\/', '', $class, 1, $isOurs) . '.php';
    if ($isOurs && is_file($file)) {
        require $file;
    }
});
