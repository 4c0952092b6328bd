//! The WebAssembly module. It forwards to the bridge, and `bindings-node/ts/core.ts` documents its
//! calls.

#![expect(missing_docs, clippy::missing_errors_doc, reason = "documented in core.ts")]
#![expect(clippy::needless_pass_by_value, reason = "wasm-bindgen hands over owned values")]

mod host;

use std::sync::Arc;

use js_sys::{Function, Promise};
use rolchat_webhooks_bridge as bridge;
use wasm_bindgen::prelude::*;

use crate::host::{JavaScript, own_store, promise, thrown, value};

type Result<T> = std::result::Result<T, JsValue>;

#[wasm_bindgen(js_name = generateSecret)]
pub fn generate_secret() -> Result<String> {
    bridge::generate_secret().map_err(thrown)
}

#[wasm_bindgen(js_name = headerSlot)]
#[must_use]
pub fn header_slot(name: &str) -> Option<u8> {
    bridge::header_slot(name)
}

#[wasm_bindgen(js_name = bigIntegers)]
pub fn big_integers(json: &[u8]) -> Result<Vec<u32>> {
    bridge::big_integers(json).map_err(thrown)
}

#[wasm_bindgen(js_name = checkStore)]
pub fn check_store(address: String, own: Option<Function>) -> Promise {
    promise(Box::pin(bridge::check_store(address, own.map(own_store), &JavaScript)))
}

#[wasm_bindgen]
pub struct Signer(bridge::Signer);

#[wasm_bindgen]
impl Signer {
    #[wasm_bindgen(constructor)]
    pub fn new(config: String) -> Result<Self> {
        bridge::Signer::new(config).map(Self).map_err(thrown)
    }

    pub fn sign(&self, body: &[u8], labels: &str, now: f64) -> Result<JsValue> {
        value(self.0.sign(body, labels, now))
    }
}

#[wasm_bindgen]
pub struct Verifier(bridge::Verifier);

#[wasm_bindgen]
impl Verifier {
    #[wasm_bindgen(constructor)]
    pub fn new(config: String) -> Result<Self> {
        bridge::Verifier::new(config).map(Self).map_err(thrown)
    }

    #[wasm_bindgen(js_name = maxBodyBytes)]
    #[must_use]
    pub fn max_body_bytes(&self) -> u32 {
        self.0.max_body_bytes()
    }

    #[must_use]
    pub fn slots(&self) -> Vec<u32> {
        self.0.slots()
    }

    pub fn verify(
        &self,
        body: Option<Vec<u8>>,
        now: f64,
        first: &str,
        second: &str,
        third: Option<String>,
    ) -> Result<JsValue> {
        value(self.0.verify(body.as_deref(), [first, second, &third.unwrap_or_default()], now))
    }

    pub fn envelope(&self, body: &[u8], headers: &str) -> Result<JsValue> {
        value(Ok(self.0.envelope(body, headers)))
    }

    #[wasm_bindgen(js_name = setSecrets)]
    pub fn set_secrets(&self, config: String) -> Result<()> {
        self.0.set_secrets(config).map_err(thrown)
    }
}

#[wasm_bindgen]
pub struct Receiver(Arc<bridge::Receiver>);

#[wasm_bindgen]
impl Receiver {
    #[wasm_bindgen(constructor)]
    pub fn new(config: String, own: Option<Function>) -> Result<Self> {
        bridge::Receiver::new(config, own.map(own_store), &JavaScript).map(Self).map_err(thrown)
    }

    pub fn on(&self, kind: &str) -> Result<u32> {
        self.0.on(kind).map_err(thrown)
    }

    #[wasm_bindgen(js_name = setSecrets)]
    pub fn set_secrets(&self, config: String) -> Result<()> {
        self.0.set_secrets(config).map_err(thrown)
    }

    #[wasm_bindgen(js_name = maxBodyBytes)]
    #[must_use]
    pub fn max_body_bytes(&self) -> u32 {
        self.0.max_body_bytes()
    }

    pub fn receive(&self, body: Option<Vec<u8>>, headers: &str, now: f64) -> Promise {
        promise(self.0.clone().receive(body.as_deref(), headers, now))
    }

    pub fn finish(&self, claim: u32, error: Option<String>) -> Promise {
        promise(self.0.finish(claim, error))
    }

    pub fn request(&self, request: &str) -> Promise {
        promise(self.0.clone().request(request))
    }
}
