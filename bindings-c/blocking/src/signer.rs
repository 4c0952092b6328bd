//! Signing.

use std::collections::BTreeMap;

use rolchat_webhooks_core::{self as core, Config, Labels};
use serde::Deserialize;

use crate::{Reply, Result, arguments, time};

/// Makes the headers for one request.
pub struct Signer(core::Signer);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Chosen {
    id: Option<String>,
    attempt: Option<u32>,
    now: Option<f64>,
}

impl Signer {
    /// From the secrets and the option `scheme`.
    pub fn new(config: &[u8]) -> Result<Self> {
        let Config { secrets, options, .. } = Config::from_json(config)?;
        Ok(Self(core::Signer::new(secrets, options.scheme)?))
    }

    /// Gives the headers as an object. `labels` is `{"id", "attempt", "now"}`, each optional.
    pub fn sign(&self, body: &[u8], labels: &[u8]) -> Result<Reply> {
        let Chosen { id, attempt, now } = arguments(labels)?;
        let headers = self.0.sign(body, Labels { id: id.as_deref(), attempt }, time(now)?)?;
        Ok(Reply::value(&BTreeMap::from_iter(headers)))
    }
}
