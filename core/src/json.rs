//! Finding members in JSON without building a tree.
//!
//! Values are checked and skipped, never decoded, so nothing that JSON allows can fail here:
//! not a lone surrogate, a huge number or any depth of nesting.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// The body as text, without a byte order mark or surrounding whitespace.
pub(crate) fn text(body: &[u8]) -> Option<&str> {
    let text = str::from_utf8(body).ok()?;
    Some(text.strip_prefix('\u{feff}').unwrap_or(text).trim_matches([' ', '\t', '\r', '\n']))
}

pub(crate) fn is_valid(json: &str) -> bool {
    serde_json::from_str::<de::IgnoredAny>(json).is_ok()
}

/// The source text of the named members of an object, or of an array if the names are indexes.
/// Of a repeated name the last one counts, as in Python and JavaScript.
pub(crate) fn members<'a, const N: usize>(
    json: &'a str,
    names: [&str; N],
) -> Option<[Option<&'a str>; N]> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let found = parser.deserialize_any(Members(names)).ok()?;
    parser.end().ok().map(|()| found)
}

/// The text of a string. One with a lone surrogate has no such text, and keeps its escapes.
pub(crate) fn string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    let decoded = inner.contains('\\').then(|| serde_json::from_str(json).ok()).flatten();
    Some(decoded.map_or(Cow::Borrowed(inner), Cow::Owned))
}

/// The length of the string that `json` starts with, quotes included. It is at least 1.
pub(crate) fn string_length(json: &[u8]) -> usize {
    let mut at = 1;
    while let Some(stop) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += stop + 1;
        if json.get(at - 1) == Some(&b'"') {
            break;
        }
        at += 1;
    }
    at
}

struct Members<'n, const N: usize>([&'n str; N]);

impl<'a, const N: usize> Members<'_, N> {
    fn keep(&self, found: &mut [Option<&'a str>; N], name: &str, value: &'a RawValue) {
        for (wanted, slot) in self.0.iter().zip(found) {
            if *wanted == name {
                *slot = Some(value.get());
            }
        }
    }
}

impl<'a, const N: usize> Visitor<'a> for Members<'_, N> {
    type Value = [Option<&'a str>; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Self::Value, Map::Error> {
        let mut found = [None; N];
        while let Some(name) = map.next_key::<&RawValue>()? {
            self.keep(&mut found, &string(name.get()).unwrap_or_default(), map.next_value()?);
        }
        Ok(found)
    }

    fn visit_seq<Seq: SeqAccess<'a>>(self, mut seq: Seq) -> Result<Self::Value, Seq::Error> {
        let mut found = [None; N];
        let mut index = 0_usize;
        while let Some(value) = seq.next_element()? {
            self.keep(&mut found, &index.to_string(), value);
            index += 1;
        }
        Ok(found)
    }
}
