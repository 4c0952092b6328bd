//! What the Node addon and the WebAssembly module share, so that each only forwards calls.
//! `bindings-node/ts/core.ts` describes the same calls from JavaScript's side.
//!
//! Configuration and rare requests arrive as JSON text, and replies leave through serde.

mod input;
mod receiver;
mod reply;
mod signer;
mod store;
mod verifier;

pub use input::header_slot;
pub use receiver::Receiver;
pub use reply::Reply;
pub use signer::{Signer, sample_event};
pub use store::{OwnStore, check_store};
pub use verifier::Verifier;

use rolchat_webhooks_core::{self as core, Data};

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

/// The headers of every response.
#[must_use]
pub fn response_headers() -> Reply {
    Reply::Headers(core::Outcome::HEADERS.map(|(name, value)| (name, value.into())).into())
}
