//! Deliveries in the store: a job in a queue, and beside it a record for the log.

use bytes::Bytes;
use rolchat_webhooks::store::{StoreError, StoreResult};
use rolchat_webhooks_core::{Admission, Entry, Job, new_id, plain_or_digest};
use rolchat_webhooks_stores::records::Change;
use serde::{Deserialize, Serialize};

use crate::dead_letters::DEAD_LETTER_DAYS;
use crate::ledger::{self, Ledger, timely};
use crate::{Result, now};

/// How long a delivery stays in the log once delivered, and its event's id is remembered.
const LOG_DAYS: u64 = 7;
/// A dead letter that is replayed again and again keeps only its latest.
const MOST_ATTEMPTS_KEPT: usize = 32;
const EXCERPT_BYTES: usize = 400;

/// An event on its way to one endpoint. A job is this as a line of JSON, and then the body.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parcel {
    /// The delivery's own id, which is also that of its dead letter.
    pub(crate) id: String,
    pub(crate) event_id: String,
    #[serde(rename = "type")]
    pub(crate) kind: String,
    /// For automation. A plugin's is looked up for each attempt.
    pub(crate) url: Option<String>,
    pub(crate) created_at: u64,
}

/// A delivery in the log.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub(crate) parcel: Parcel,
    pub(crate) state: State,
    pub(crate) next_attempt_at: Option<u64>,
    body_bytes: usize,
    body_excerpt: String,
    attempts: Vec<Tried>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Pending,
    Delivered,
    Dead,
}

/// One attempt in the log.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tried {
    pub(crate) number: u32,
    pub(crate) at: u64,
    pub(crate) duration_ms: u64,
    pub(crate) status: Option<u16>,
    /// The start of the response, or why there was none.
    pub(crate) response: String,
}

impl Parcel {
    pub(crate) fn new(event_id: &str, kind: &str, url: Option<String>) -> Result<Self> {
        let (id, kind) = (new_id("dlv", now())?, excerpt(kind.as_bytes()));
        Ok(Self {
            event_id: plain_or_digest(event_id).into(),
            id,
            kind,
            url,
            created_at: now().seconds(),
        })
    }

    pub(crate) fn unpack(payload: &Bytes) -> StoreResult<(Self, Bytes)> {
        let mut body = payload.clone();
        let head =
            body.split_to(payload.iter().position(|byte| *byte == b'\n').map_or(0, |at| at + 1));
        Ok((ledger::read(&String::from_utf8_lossy(&head))?, body))
    }
}

impl Record {
    pub(crate) fn new(parcel: Parcel, body: &[u8]) -> Self {
        let (body_bytes, body_excerpt) = (body.len(), excerpt(body));
        Self {
            parcel,
            state: State::Pending,
            next_attempt_at: None,
            body_bytes,
            body_excerpt,
            attempts: Vec::new(),
        }
    }

    /// The stored one may have expired while the gateway was stopped.
    pub(crate) fn stored_or_new(stored: Option<&str>, parcel: Parcel, body: &[u8]) -> Self {
        stored
            .and_then(|stored| ledger::read(stored).ok())
            .unwrap_or_else(|| Self::new(parcel, body))
    }

    pub(crate) fn with(self, state: State) -> Self {
        Self { state, ..self }
    }

    pub(crate) fn add(&mut self, attempt: Tried) {
        self.attempts.push(attempt);
        self.attempts.drain(..self.attempts.len().saturating_sub(MOST_ATTEMPTS_KEPT));
    }

    pub(crate) fn entry(&self, owner: &str) -> StoreResult<Entry> {
        let days = if self.state == State::Delivered { LOG_DAYS } else { DEAD_LETTER_DAYS };
        ledger::entry(ledger::log_of(owner) + &self.parcel.id, self, days)
    }
}

pub(crate) fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.get(..EXCERPT_BYTES).unwrap_or(bytes)).into()
}

impl Ledger {
    /// Adds a delivery and its record in one durable write. With `once`, it does not if the queue's
    /// owner was given this event in the last seven days. Reports whether it was added.
    pub(crate) async fn enqueue(
        &self,
        queue: &str,
        parcel: Parcel,
        body: &[u8],
        once: bool,
    ) -> StoreResult<bool> {
        let owner = ledger::owner_of(queue);
        let head = serde_json::to_vec(&parcel).map_err(StoreError::new)?;
        let (queue, key, payload) =
            (queue.into(), parcel.id.clone(), [&head, b"\n".as_slice(), body].concat().into());
        let seen = once
            .then(|| ledger::entry(ledger::seen(owner, &parcel.event_id), &parcel.id, LOG_DAYS));
        let entry = Record::new(parcel, body).entry(owner)?;
        let Some(seen) = seen.transpose()? else {
            return self
                .scribe
                .write(Change { queue, key, payload: Some(payload), entry })
                .await
                .map(|()| true);
        };
        let (admission, job) =
            (Admission { guards: vec![seen], claim: entry }, Job { queue, key, payload });
        Ok(timely(self.store.enqueue(&admission, &job)).await?.claim.is_some())
    }
}
