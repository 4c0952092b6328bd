#!/bin/sh
# Builds the C library, and installs it with its header and pkg-config files: install.sh PREFIX
set -eu
prefix=$(mkdir -p "${1:?give the folder to install into}" && cd "$1" && pwd)
cd "$(dirname "$0")"
profile=${ROLCHAT_PROFILE:-release}
built=${CARGO_TARGET_DIR:-../target}/$(echo "$profile" | sed s/^dev$/debug/)
version=$(sed -n 's/^version = "\(.*\)"/\1/p' ../Cargo.toml)
case $(uname) in
  Darwin) shared=dylib system="-framework Security -framework CoreFoundation" ;;
  *) shared=so system="-lpthread -ldl -lm" ;;
esac

cargo build --quiet --locked --profile "$profile"
mkdir -p "$prefix/include" "$prefix/lib/pkgconfig"
install -m 644 include/rolchat_webhooks.h "$prefix/include"
for kind in a $shared; do
  install -m 644 "$built/librolchat_webhooks_c.$kind" "$prefix/lib"
done

describe() {
  cat > "$prefix/lib/pkgconfig/$1.pc" <<END
prefix=$(echo "$prefix" | sed 's/ /\\ /g')

Name: $1
Description: Verify, deduplicate and handle RolChat webhooks
Version: $version
Cflags: -I\${prefix}/include
Libs: $2
END
}
describe rolchat-webhooks '-L${prefix}/lib -lrolchat_webhooks_c'
describe rolchat-webhooks-static "\${prefix}/lib/librolchat_webhooks_c.a $system"
