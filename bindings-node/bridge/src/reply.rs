//! Everything that is handed to JavaScript.

use bytes::Bytes;
use rolchat_webhooks_core::{DeadLetter, Envelope, Explanation, Health, Level, Outcome, Rejection};
use serde::Serialize;

/// The result of a call. Each variant reaches JavaScript as its contents alone.
#[derive(Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "core.ts documents each shape")]
pub enum Reply {
    Nothing,
    Number(f64),
    Headers(Vec<(&'static str, String)>),
    Envelope(Envelope),
    Explanation(Explanation),
    Rehearsal { id: String, body: Bytes, headers: Vec<(&'static str, String)> },
    Answer { outcome: Outcome, log: Option<(Level, String)> },
    Claim { claim: usize, handler: usize, envelope: Envelope, raw: Option<Bytes> },
    Worker { worker: usize, concurrency: u32, patience: f64 },
    Batch { batch: usize },
    Last { last: Outcome },
    Decision((&'static str, Option<f64>, Option<&'static str>)),
    Limits(f64, usize, usize, usize),
    Text(String),
    Events(Vec<(Envelope, Bytes)>),
    Health(Health),
    DeadLetters(Vec<(Envelope, Bytes, String, u64)>),
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        Self::Answer { log: outcome.log_line(), outcome }
    }
}

impl From<Rejection> for Reply {
    fn from(rejection: Rejection) -> Self {
        Outcome::from(rejection).into()
    }
}

impl From<Vec<DeadLetter>> for Reply {
    fn from(letters: Vec<DeadLetter>) -> Self {
        let fields = |DeadLetter { event, error, failed_at, .. }| {
            (event.envelope, event.raw, error, failed_at)
        };
        Self::DeadLetters(letters.into_iter().map(fields).collect())
    }
}
