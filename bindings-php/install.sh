#!/bin/sh
# Builds the extension for the `php` on PATH, into the folder given or else into PHP's own.
set -eu
folder=${1:-$(php-config --extension-dir)}
folder=$(mkdir -p "$folder" && cd "$folder" && pwd)
cd "$(dirname "$0")"
profile=${ROLCHAT_PROFILE:-release}
built=${CARGO_TARGET_DIR:-../target}/$(echo "$profile" | sed s/^dev$/debug/)
shared=$([ "$(uname)" = Darwin ] && echo dylib || echo so)

cargo build --quiet --locked --profile "$profile"
install -m 644 "$built/librolchat_webhooks_php.$shared" "$folder/rolchat_webhooks.so"
echo "extension=\"$folder/rolchat_webhooks.so\""
