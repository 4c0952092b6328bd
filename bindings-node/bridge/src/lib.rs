//! What the Node addon and the WebAssembly module share, so that each only forwards calls.
//! `bindings-node/ts/core.ts` describes the same calls from JavaScript's side.
//!
//! Configuration and rare requests arrive as JSON text, and most replies leave as JSON text too.

mod data;
mod input;
mod provider;
mod receiver;
mod reply;
mod retry;
mod signer;
mod store;
mod verifier;

pub use data::data_text;
pub use input::header_slot;
pub use provider::Provider;
pub use receiver::Receiver;
pub use reply::Reply;
pub use retry::retry_policy;
pub use signer::{Signer, sample_event};
pub use store::{OwnStore, check_store};
pub use verifier::Verifier;

use rolchat_webhooks_core as core;

/// An error for JavaScript to throw.
///
/// It keeps only the text, so that WebAssembly links no error's `Debug`.
pub struct Failure(pub String);

impl<Cause: std::fmt::Display> From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self(cause.to_string())
    }
}

/// What the bridge's calls give.
pub type Result<T> = std::result::Result<T, Failure>;

/// Makes a secret.
///
/// # Errors
/// If the runtime gives no random bytes.
pub fn generate_secret() -> Result<String> {
    Ok(core::generate_secret()?)
}
