//! What became of a delivery: the one struct that every language hands back.

use std::borrow::Cow;
use std::fmt;

use serde::{Serialize, Serializer};

use crate::{Envelope, Rejection, StoreError};

/// What became of a delivery. Answer with `status`, and put only `code` in the response.
///
/// It displays as one log line, in which the event's id and type are escaped.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[must_use = "RolChat needs the status as its answer"]
pub struct Outcome {
    /// The HTTP status to answer with.
    pub status: u16,
    /// A stable name for what happened.
    pub code: Code,
    /// Why, and what to do about it. It is for you and your log, not for the sender.
    pub hint: Cow<'static, str>,
    /// The event's id, once the delivery is known to be genuine.
    pub event_id: Option<String>,
    /// The event's type, once the delivery is known to be genuine.
    pub event_type: Option<String>,
    /// How loudly to log it.
    #[serde(skip)]
    pub level: Level,
}

impl Outcome {
    /// The handler ran and returned.
    pub fn processed() -> Self {
        Self::accepted(Code::Processed, "the handler ran")
    }

    /// No handler wants this type.
    pub fn ignored() -> Self {
        Self::accepted(Code::Ignored, r#"no handler takes this type; on("*") takes the rest"#)
    }

    pub(crate) fn queued() -> Self {
        Self::accepted(Code::Queued, "the event is in the inbox, for work() or drain() to handle")
    }

    pub(crate) fn duplicate() -> Self {
        Self::accepted(Code::Duplicate, "this event was accepted before, and is not handled again")
    }

    /// Names the event.
    pub fn about(mut self, event: &Envelope) -> Self {
        self.event_id = Some(event.id.clone());
        self.event_type = Some(event.kind.clone());
        self
    }

    /// Notes that the store has not yet taken the handler's result. The status stands: a 5xx
    /// after a handler has succeeded would make it run again.
    pub fn unrecorded(self, error: &StoreError) -> Self {
        self.noting(&format!("the store has not recorded this yet, and is being retried: {error}"))
    }

    /// Notes that the claim ran out while the handler was running.
    pub fn lease_lost(self) -> Self {
        self.noting("its lease was lost meanwhile, so it may run twice; see lease and lease_cap")
    }

    fn noting(mut self, trouble: &str) -> Self {
        self.hint = format!("{}; {trouble}", self.hint).into();
        self.level = self.level.max(Level::Warning);
        self
    }

    fn accepted(code: Code, hint: &'static str) -> Self {
        Self::new(200, code, hint.into())
    }

    pub(crate) fn new(status: u16, code: Code, hint: Cow<'static, str>) -> Self {
        let level = match (status, code) {
            (..400, _) => Level::Debug,
            (..500, _) | (_, Code::InProgress) => Level::Warning,
            _ => Level::Error,
        };
        Self { status, code, hint, event_id: None, event_type: None, level }
    }
}

impl From<Rejection> for Outcome {
    fn from(rejection: Rejection) -> Self {
        Self::new(rejection.status(), rejection.code(), rejection.to_string().into())
    }
}

impl From<StoreError> for Outcome {
    fn from(error: StoreError) -> Self {
        Rejection::from(error).into()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.status, self.code)?;
        for (label, text) in [("id", &self.event_id), ("type", &self.event_type)] {
            if let Some(text) = text {
                write!(f, " {label}={:?}", text.chars().take(128).collect::<String>())?;
            }
        }
        write!(f, ": {}", self.hint)
    }
}

/// How loudly an outcome is logged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// All went well.
    Debug,
    /// The sender is at fault, or a retry will mend it.
    Warning,
    /// The receiver needs attention.
    Error,
}

/// A stable name for what happened to a delivery.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Code {
    /// A framework consumed or parsed the body.
    BodyUnavailable,
    /// No handler is registered at all.
    NoHandlers,
    /// The body is over the limit.
    BodyTooLarge,
    /// The timestamp is missing, repeated or not digits.
    BadTimestamp,
    /// The timestamp is too far from the clock.
    StaleTimestamp,
    /// The signature is missing, repeated, malformed or wrong.
    BadSignature,
    /// The nonce or delivery id is missing, repeated or overlong.
    MissingHeader,
    /// A genuine plugin body is not a JSON object, or has no id.
    BadPayload,
    /// The store is down or silent.
    StoreUnavailable,
    /// The event is not safe yet, and this request cannot help.
    InProgress,
    /// The nonce was seen before.
    Replay,
    /// The event was completed or queued before.
    Duplicate,
    /// The handler raised.
    HandlerFailed,
    /// The handler ran.
    Processed,
    /// The event is in the inbox.
    Queued,
    /// No handler takes this type.
    Ignored,
}

impl Code {
    /// The name as it appears in responses and logs.
    #[must_use]
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::BodyUnavailable => "body_unavailable",
            Self::NoHandlers => "no_handlers",
            Self::BodyTooLarge => "body_too_large",
            Self::BadTimestamp => "bad_timestamp",
            Self::StaleTimestamp => "stale_timestamp",
            Self::BadSignature => "bad_signature",
            Self::MissingHeader => "missing_header",
            Self::BadPayload => "bad_payload",
            Self::StoreUnavailable => "store_unavailable",
            Self::InProgress => "in_progress",
            Self::Replay => "replay",
            Self::Duplicate => "duplicate",
            Self::HandlerFailed => "handler_failed",
            Self::Processed => "processed",
            Self::Queued => "queued",
            Self::Ignored => "ignored",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.as_str())
    }
}
