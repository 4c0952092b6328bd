"""`make bench`, or `make bench ONLY="verify receive"`. It prints Markdown tables."""

import sys

from . import gateway, growth, languages, providers, receive, verify

SECTIONS = {
    "verify": verify.main,
    "languages": languages.main,
    "providers": providers.main,
    "receive": receive.main,
    "growth": growth.main,
    "gateway": gateway.main,
}

for name in sys.argv[1:] or SECTIONS:
    SECTIONS[name]()
