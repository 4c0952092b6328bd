//! Signing.

use rolchat_webhooks_blocking as blocking;

use crate::reply::{always, free, silent};
use crate::{Bytes, Kind, Reply, given, put};

/// Makes the headers for a request. Any number of threads may share one.
pub struct Signer(blocking::Signer);

/// Makes a secret.
#[unsafe(no_mangle)]
pub extern "C" fn rolchat_generate_secret() -> Option<Box<Reply>> {
    always(|| Ok(Reply::text(Kind::Value, blocking::generate_secret()?)))
}

/// Makes a signer from JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rolchat_signer_new(
    config: Bytes,
    out: *mut *mut Signer,
) -> Option<Box<Reply>> {
    silent(|| unsafe { put(out, Signer(blocking::Signer::new(config.or_empty())?)) })
}

/// Gives the headers as a JSON object. `labels` is NULL, or JSON with any of `id`, `attempt` and
/// `now`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rolchat_sign(
    signer: Option<&Signer>,
    body: Bytes,
    labels: Bytes,
) -> Option<Box<Reply>> {
    always(|| unsafe { given(signer)?.0.sign(body.or_empty(), labels.get().unwrap_or(b"{}")) })
}

/// Frees a signer that no call is using, or does nothing with NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rolchat_signer_free(signer: Option<Box<Signer>>) {
    free(signer);
}
