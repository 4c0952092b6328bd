//! The headers that the protocol reads, gathered from whatever a framework hands over.

use std::fmt;

/// The most bytes that a header's value may have.
pub(crate) const MAX_VALUE_BYTES: usize = 256;

/// A header that the protocol reads or writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Header {
    /// Unix seconds at dispatch.
    Timestamp,
    /// The plugin signature; in automation, the body-only one.
    Signature,
    /// The automation signature.
    SignatureV2,
    /// Unique to one plugin request.
    Nonce,
    /// The same for every retry of a plugin event.
    EventId,
    /// The same for every retry of an automation delivery.
    DeliveryId,
    /// The number of an automation attempt, from 1.
    Attempt,
    /// Shows whether an empty body was sent empty or was read by something else.
    ContentLength,
}

impl Header {
    /// Every header, in the order of their discriminants.
    pub const ALL: [Self; 8] = [
        Self::Timestamp,
        Self::Signature,
        Self::SignatureV2,
        Self::Nonce,
        Self::EventId,
        Self::DeliveryId,
        Self::Attempt,
        Self::ContentLength,
    ];

    /// The name as RolChat spells it.
    #[must_use]
    pub const fn name(self) -> &'static str {
        match self {
            Self::Timestamp => "X-RolChat-Timestamp",
            Self::Signature => "X-RolChat-Signature",
            Self::SignatureV2 => "X-RolChat-Signature-V2",
            Self::Nonce => "X-RolChat-Nonce",
            Self::EventId => "X-RolChat-Event-Id",
            Self::DeliveryId => "X-RolChat-Delivery-Id",
            Self::Attempt => "X-RolChat-Attempt",
            Self::ContentLength => "Content-Length",
        }
    }

    /// Recognises a name in any letter case, or as CGI spells it (`HTTP_X_ROLCHAT_NONCE`).
    #[must_use]
    #[inline]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let name = name.strip_prefix(b"HTTP_").unwrap_or(name);
        Self::ALL.iter().any(|one| one.name().len() == name.len()).then(|| Self::find(name))?
    }

    fn find(name: &[u8]) -> Option<Self> {
        let fold = |byte: &u8| if *byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
        // The length and the last letter tell ours apart, and rule out nearly all others.
        let outline = |name: &[u8]| (name.len(), name.last().map(fold));
        let wanted = outline(name);
        let header = Self::ALL.into_iter().find(|one| outline(one.name().as_bytes()) == wanted)?;
        let known = header.name().as_bytes();
        (same_words(known, name) || known.iter().map(fold).eq(name.iter().map(fold)))
            .then_some(header)
    }
}

/// Compares names of one length, from 8 to 24 bytes, ignoring case and eight bytes at a time.
#[inline]
fn same_words(known: &[u8], name: &[u8]) -> bool {
    let word = |text: &[u8], at| Some(u64::from_ne_bytes(*text.get(at..)?.first_chunk()?));
    let last = known.len().saturating_sub(8);
    [0, last / 2, last].into_iter().all(|at| {
        word(known, at).zip(word(name, at)).is_some_and(|(known, name)| {
            let case_bits = (known >> 1) & 0x2020_2020_2020_2020;
            (known ^ name) & !case_bits == 0
        })
    })
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Why a header's value cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HeaderFault {
    /// It is absent or blank.
    #[error("is missing; check that every proxy passes the X-RolChat-* headers on")]
    Missing,
    /// It came more than once.
    #[error("was sent more than once; check for a proxy that adds it again")]
    Repeated,
    /// It is longer than any real value.
    #[error("is longer than {MAX_VALUE_BYTES} bytes; send a shorter value")]
    Overlong,
    /// It does not have the form that is described.
    #[error("must be sent once, as {0}")]
    Malformed(&'static str),
}

/// The protocol's headers of one request. All others are dropped on the way in.
#[derive(Clone)]
pub struct Headers {
    /// All values, end to end, so that a request costs one allocation.
    text: String,
    slots: [Slot; Header::ALL.len()],
}

#[derive(Clone, Copy)]
enum Slot {
    Missing,
    Repeated,
    Overlong,
    /// Where the value starts and ends.
    At(u16, u16),
}

impl Headers {
    /// Adds one occurrence of a header.
    #[inline]
    pub fn add(&mut self, header: Header, value: &str) {
        let Some(slot) = self.slots.get_mut(header as usize) else { return };
        let value = value.trim_ascii();
        let span = (self.text.len().try_into(), (self.text.len() + value.len()).try_into());
        *slot = match (*slot, span) {
            (Slot::Missing, _) if value.is_empty() => return,
            (Slot::Missing, (Ok(start), Ok(end))) if value.len() <= MAX_VALUE_BYTES => {
                self.text.push_str(value);
                Slot::At(start, end)
            }
            (Slot::Missing, _) => Slot::Overlong,
            _ => Slot::Repeated,
        };
    }

    /// Adds a value as it came off the wire. It is read as Latin-1, as Node and WSGI read it, so
    /// that an id means the same in every language.
    pub fn add_bytes(&mut self, header: Header, value: &[u8]) {
        match str::from_utf8(value) {
            Ok(text) if text.is_ascii() => self.add(header, text),
            _ => self.add(header, &value.iter().copied().map(char::from).collect::<String>()),
        }
    }

    #[inline]
    pub(crate) fn get(&self, header: Header) -> Result<&str, HeaderFault> {
        match self.slots.get(header as usize) {
            Some(&Slot::At(start, end)) => {
                self.text.get(start.into()..end.into()).ok_or(HeaderFault::Missing)
            }
            Some(Slot::Repeated) => Err(HeaderFault::Repeated),
            Some(Slot::Overlong) => Err(HeaderFault::Overlong),
            Some(Slot::Missing) | None => Err(HeaderFault::Missing),
        }
    }
}

impl Default for Headers {
    #[inline]
    fn default() -> Self {
        Self {
            text: String::with_capacity(MAX_VALUE_BYTES),
            slots: [Slot::Missing; Header::ALL.len()],
        }
    }
}

impl<Name: AsRef<[u8]>, Value: AsRef<[u8]>> FromIterator<(Name, Value)> for Headers {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Value)>>(pairs: Pairs) -> Self {
        let mut headers = Self::default();
        for (name, value) in pairs {
            if let Some(header) = Header::from_name(name.as_ref()) {
                headers.add_bytes(header, value.as_ref());
            }
        }
        headers
    }
}

/// Shows no value, since one of them is a valid signature.
impl fmt::Debug for Headers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Headers").finish_non_exhaustive()
    }
}
