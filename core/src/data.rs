//! An event's `data`, and what must be known before a language's own parser gets it.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserialize;

use crate::json::string_length;

/// How many arrays and objects `data` may have inside one another.
pub const MAX_NESTING: usize = 100;

/// The largest integer that a double holds along with all below it.
const MAX_SAFE_INTEGER: &[u8] = b"9007199254740991";

/// Why `data` could not be read. The event's raw bytes are always there.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// It is nested more deeply than [`MAX_NESTING`].
    #[error("the event's data is nested more than {MAX_NESTING} deep; read its raw bytes instead")]
    TooDeep,
    /// It does not fit the type that was asked for. The parser's own message may quote the
    /// payload, so only the place is given.
    #[error("the event's data does not fit the type asked for, at {0:?}")]
    Mismatch(String),
}

/// JSON that is shallow enough for any recursive parser.
#[derive(Clone, Copy)]
pub struct Data<'a>(&'a [u8]);

impl<'a> Data<'a> {
    /// Checks the nesting of valid JSON.
    ///
    /// # Errors
    /// If it is deeper than [`MAX_NESTING`].
    pub fn new(json: &'a [u8]) -> Result<Self, DataError> {
        // Most data has too few brackets to be worth following.
        if memchr::memchr2_iter(b'[', b'{', json).nth(MAX_NESTING).is_some() {
            let mut depth = 0_usize;
            for byte in outside_strings(json).filter_map(|span| json.get(span)).flatten() {
                match byte {
                    b'[' | b'{' if depth == MAX_NESTING => return Err(DataError::TooDeep),
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' => depth = depth.saturating_sub(1),
                    _ => {}
                }
            }
        }
        Ok(Self(json))
    }

    /// The JSON text.
    #[must_use]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The JSON text with U+FFFD for each lone surrogate, for a parser that refuses those.
    #[must_use]
    pub fn well_formed(self) -> Cow<'a, [u8]> {
        let unit = |at: usize| {
            let digits = self.0.get(at..at + 6)?.strip_prefix(br"\u")?;
            hex::decode_to_array(digits).ok().map(u16::from_be_bytes)
        };
        let (mut json, mut at) = (Cow::Borrowed(self.0), 0);
        while let Some(found) = self.0.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
            at += found;
            at += match unit(at) {
                Some(0xd800..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => 12,
                Some(0xd800..0xe000) => {
                    json.to_mut().splice(at..at + 6, *br"\ufffd");
                    6
                }
                _ => 2,
            };
        }
        json
    }

    /// Where the integers are that a double would round.
    #[must_use]
    pub fn unsafe_integers(self) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        // Any run of 16 digits fills one of these chunks, and most data has none.
        if !self.0.as_chunks::<8>().0.iter().any(|chunk| chunk.iter().all(u8::is_ascii_digit)) {
            return found;
        }
        for span in outside_strings(self.0).filter(|span| span.len() >= MAX_SAFE_INTEGER.len()) {
            let mut start = span.start;
            let in_number = |byte: &u8| byte.is_ascii_digit() || b"-+.eE".contains(byte);
            for token in self.0.get(span).unwrap_or_default().split(|byte| !in_number(byte)) {
                let digits = token.strip_prefix(b"-").unwrap_or(token);
                if (digits.len(), digits) > (MAX_SAFE_INTEGER.len(), MAX_SAFE_INTEGER)
                    && digits.iter().all(u8::is_ascii_digit)
                {
                    found.push(start..start + token.len());
                }
                start += token.len() + 1;
            }
        }
        found
    }

    pub(crate) fn parse<T: Deserialize<'a>>(self) -> Result<T, DataError> {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(self.0)).map_err(
            |error| {
                let message = error.inner().to_string();
                // This one message quotes the type rather than the payload.
                let missing =
                    message.strip_prefix("missing field `").and_then(|m| m.split('`').next());
                let steps =
                    error.path().iter().map(ToString::to_string).chain(missing.map(Into::into));
                DataError::Mismatch(
                    steps.fold("data".into(), |path, step| format!("{path}.{step}")),
                )
            },
        )
    }
}

/// The stretches of valid JSON between its strings.
fn outside_strings(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = json.get(at..)?;
        let span = at..at + rest.iter().position(|byte| *byte == b'"').unwrap_or(rest.len());
        at = span.end + string_length(json.get(span.end..)?);
        Some(span)
    })
}
