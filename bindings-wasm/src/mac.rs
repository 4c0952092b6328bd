//! The platform's HMAC, for bodies that are large enough to repay the call.

use async_trait::async_trait;
use js_sys::{Promise, Uint8Array};
use rolchat_webhooks_core::HostMac;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// The size at which the platform and WebAssembly take equally long in workerd.
pub(crate) const CROSSOVER: usize = 4096;

#[wasm_bindgen(raw_module = "#hmac")]
extern "C" {
    fn hmac(key: &[u8], prefix: &[u8], body: &[u8]) -> Promise;
}

pub(crate) struct WebCrypto;

#[async_trait(?Send)]
impl HostMac for WebCrypto {
    async fn hmac(&self, key: &[u8], prefix: &[u8], body: &[u8]) -> Option<[u8; 32]> {
        let mac = JsFuture::from(hmac(key, prefix, body)).await.ok()?;
        Uint8Array::new(&mac).to_vec().try_into().ok()
    }
}
