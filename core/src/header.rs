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
        let fold = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
        Self::ALL.into_iter().find(|header| {
            let known = header.name().as_bytes();
            // From the end, where our names differ.
            known.len() == name.len()
                && (known == name
                    || known.iter().zip(name).rev().all(|(a, b)| fold(*a) == fold(*b)))
        })
    }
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
    spans: [Result<(usize, usize), HeaderFault>; Header::ALL.len()],
}

impl Headers {
    /// Adds one occurrence of a header.
    #[inline]
    pub fn add(&mut self, header: Header, value: &str) {
        let Some(span) = self.spans.get_mut(header as usize) else { return };
        let value = value.trim_ascii();
        *span = match span {
            Err(HeaderFault::Missing) if value.is_empty() => return,
            Err(HeaderFault::Missing) if value.len() > MAX_VALUE_BYTES => {
                Err(HeaderFault::Overlong)
            }
            Err(HeaderFault::Missing) => {
                self.text.push_str(value);
                Ok((self.text.len() - value.len(), self.text.len()))
            }
            _ => Err(HeaderFault::Repeated),
        };
    }

    /// Adds a value as it came off the wire. It is read as Latin-1, as Node and WSGI read it, so
    /// that an id means the same in every language.
    pub fn add_bytes(&mut self, header: Header, value: &[u8]) {
        self.add(header, &value.iter().copied().map(char::from).collect::<String>());
    }

    #[inline]
    pub(crate) fn get(&self, header: Header) -> Result<&str, HeaderFault> {
        let (start, end) = (*self.spans.get(header as usize).ok_or(HeaderFault::Missing)?)?;
        self.text.get(start..end).ok_or(HeaderFault::Missing)
    }
}

impl Default for Headers {
    fn default() -> Self {
        Self {
            text: String::with_capacity(MAX_VALUE_BYTES),
            spans: [Err(HeaderFault::Missing); Header::ALL.len()],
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
