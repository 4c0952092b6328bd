//! What the Node addon and the WebAssembly module share, so that each only forwards calls.
//! `bindings-node/ts/core.ts` describes the same calls from JavaScript's side.
//!
//! Configuration and rare requests arrive as JSON text, and replies leave through serde.

mod input;
mod receiver;
mod reply;
mod store;

pub use input::header_slot;
pub use receiver::Receiver;
pub use reply::Reply;
pub use store::{OwnStore, check_store};

use rolchat_webhooks_core::{self as core, Data, Headers, Labels, Rejection};
use serde::Deserialize;

/// An error for JavaScript to throw.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What the bridge's calls give.
pub type Result<T> = std::result::Result<T, Failure>;

/// Makes a secret.
///
/// # Errors
/// If the runtime gives no random bytes.
pub fn generate_secret() -> Result<String> {
    Ok(core::generate_secret()?)
}

/// Checks an event's data, and lists the start and end of each integer that needs a `BigInt`.
///
/// # Errors
/// If it is nested too deeply.
pub fn big_integers(json: &[u8]) -> Result<Vec<u32>> {
    let ends =
        Data::new(json)?.unsafe_integers().into_iter().flat_map(|span| [span.start, span.end]);
    ends.map(|end| Ok(end.try_into()?)).collect()
}

/// Makes the headers for one request.
pub struct Signer(core::Signer);

impl Signer {
    /// # Errors
    /// If a secret or an option cannot be used.
    pub fn new(config: String) -> Result<Self> {
        let (secrets, options, _) = input::config(config)?;
        Ok(Self(core::Signer::new(secrets, options.scheme)?))
    }

    /// # Errors
    /// If the body or a label cannot be used.
    pub fn sign(&self, body: &[u8], labels: &str, now: f64) -> Result<Reply> {
        #[derive(Deserialize)]
        struct Chosen {
            id: Option<String>,
            attempt: Option<u32>,
        }
        let Chosen { id, attempt } = serde_json::from_str(labels)?;
        Ok(Reply::Headers(self.0.sign(
            body,
            Labels { id: id.as_deref(), attempt },
            input::time(now)?,
        )?))
    }
}

/// Checks freshness and the signature.
pub struct Verifier(core::Verifier);

impl Verifier {
    /// # Errors
    /// If a secret or an option cannot be used.
    pub fn new(config: String) -> Result<Self> {
        let (secrets, options, _) = input::config(config)?;
        Ok(Self(core::Verifier::new(secrets, &options)?))
    }

    /// The largest body that is accepted.
    #[must_use]
    pub fn max_body_bytes(&self) -> u32 {
        self.0.max_body_bytes().try_into().unwrap_or(u32::MAX)
    }

    /// The slots of the headers that [`Self::verify`] takes.
    #[must_use]
    pub fn slots(&self) -> Vec<u32> {
        self.0.headers_read().map(|header| header as u32).into()
    }

    /// Gives the timestamp alone for a genuine request, since making an object would take as long
    /// as checking it.
    ///
    /// # Errors
    /// If `now` is not a time.
    #[inline]
    pub fn verify(&self, body: Option<&[u8]>, values: [&str; 3], now: f64) -> Result<Reply> {
        let mut headers = Headers::default();
        for (header, values) in self.0.headers_read().into_iter().zip(values) {
            input::add(&mut headers, header, values);
        }
        let (body, now) = (body.ok_or(Rejection::BodyUnavailable), input::time(now)?);
        let verified = body.and_then(|body| self.0.verify(body, headers, now));
        #[expect(clippy::cast_precision_loss, reason = "a fresh timestamp is far below 2^53")]
        Ok(verified.map_or_else(Reply::from, |delivery| Reply::Number(delivery.timestamp() as f64)))
    }

    /// Reads the envelope of a request that [`Self::verify`] has passed.
    #[must_use]
    pub fn envelope(&self, body: &[u8], headers: &str) -> Reply {
        let delivery = self.0.danger_assume_verified(body, input::headers(headers));
        delivery
            .and_then(|delivery| Ok(delivery.event()?.envelope))
            .map_or_else(Reply::from, Reply::Envelope)
    }

    /// # Errors
    /// If a secret cannot be used.
    pub fn set_secrets(&self, config: String) -> Result<()> {
        input::set_secrets(&self.0, config)
    }
}
