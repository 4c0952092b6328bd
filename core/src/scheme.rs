//! The two ways in which RolChat signs.

use std::str::FromStr;

use serde::Deserialize;

use crate::{Error, Header};

/// Which kind of webhook is expected. It is configured and never detected, since a sender that
/// could choose would choose the weaker one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Scheme {
    /// Plugin webhooks, with a nonce and an event id.
    #[default]
    Plugin,
    /// An Automation rule's "Send HTTP request" action, with a V2 signature and a delivery id.
    Automation,
}

impl Scheme {
    /// The header that signs the timestamp and the body.
    pub(crate) const fn signature_header(self) -> Header {
        match self {
            Self::Plugin => Header::Signature,
            Self::Automation => Header::SignatureV2,
        }
    }

    /// The unsigned header that stays the same across retries.
    pub(crate) const fn id_header(self) -> Header {
        match self {
            Self::Plugin => Header::EventId,
            Self::Automation => Header::DeliveryId,
        }
    }
}

impl FromStr for Scheme {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_ascii_lowercase().as_str() {
            "plugin" => Ok(Self::Plugin),
            "automation" => Ok(Self::Automation),
            _ => Err(Error::invalid("scheme", r#"must be "plugin" or "automation""#)),
        }
    }
}

impl TryFrom<String> for Scheme {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
