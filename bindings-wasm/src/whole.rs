//! Signing and receiving.

use std::sync::Arc;

use js_sys::{Function, Promise};
use rolchat_webhooks_bridge as bridge;
use wasm_bindgen::prelude::*;

use crate::host::{JavaScript, own_store, promise};
use crate::{Result, thrown, value};

#[wasm_bindgen(js_name = generateSecret)]
pub fn generate_secret() -> Result<String> {
    bridge::generate_secret().map_err(thrown)
}

#[wasm_bindgen(js_name = responseHeaders)]
pub fn response_headers() -> Result<JsValue> {
    value(Ok(bridge::response_headers()))
}

#[wasm_bindgen(js_name = sampleEvent)]
pub fn sample_event(kind: &str, data: &str, id: Option<String>, now: f64) -> Result<String> {
    bridge::sample_event(kind, data, id.as_deref(), now).map_err(thrown)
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

    pub fn explain(&self, body: Option<Vec<u8>>, headers: &str, now: f64) -> Result<JsValue> {
        value(self.0.explain(body.as_deref(), headers, now))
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

    #[wasm_bindgen(js_name = setTime)]
    pub fn set_time(&self, now: f64) -> Result<()> {
        self.0.set_time(now).map_err(thrown)
    }

    pub fn request(&self, request: &str) -> Promise {
        promise(self.0.clone().request(request))
    }
}
