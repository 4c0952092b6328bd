//! Signing, for real and for tests.

use rolchat_webhooks_core::{self as core, Form, Labels, Rehearsal};
use serde::Deserialize;

use crate::{Reply, Result, input};

/// Makes the headers for one request.
pub struct Signer(core::Signer);

#[derive(Deserialize)]
struct Chosen {
    id: Option<String>,
    attempt: Option<u32>,
    form: Option<Form>,
}

impl Signer {
    /// # Errors
    /// If a secret or an option cannot be used.
    pub fn new(config: String) -> Result<Self> {
        let core::Config { secrets, options, .. } = input::config(config)?;
        Ok(Self(core::Signer::new(secrets, options.scheme)?))
    }

    /// Gives the headers, or with a `form` among the labels, a whole request for a test.
    ///
    /// # Errors
    /// If the body or a label cannot be used.
    pub fn sign(&self, body: &[u8], labels: &str, now: f64) -> Result<Reply> {
        let Chosen { id, attempt, form } = serde_json::from_str(labels)?;
        let (labels, now) = (Labels { id: id.as_deref(), attempt }, input::time(now)?);
        let Some(form) = form else { return Ok(Reply::Headers(self.0.sign(body, labels, now)?)) };
        let Rehearsal { id, body, headers, .. } = self.0.rehearse(form, body, labels, now)?;
        Ok(Reply::Rehearsal { id, body: body.into(), headers })
    }
}

/// Makes the body of a plugin event.
///
/// # Errors
/// If `data` is not JSON.
pub fn sample_event(kind: &str, data: &str, id: Option<&str>, now: f64) -> Result<String> {
    Ok(core::sample_event(kind, data, id, input::time(now)?)?)
}
