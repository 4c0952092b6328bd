//! Posts from providers and from plugins' own systems. Each passes through the SDK's own receiver,
//! whose handler queues the event for the plugins that take it.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{ConnectInfo, Path, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use bytes::Bytes;
use futures_util::future::try_join_all;
use rolchat_webhooks::store::{Store, StoreSource};
use rolchat_webhooks::{Event, Options, Receiver, Rejection, RetryPolicy, Secret, Verifier};
use rolchat_webhooks_core::{event_body, new_id};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::deliveries::accepted;
use super::{Shared, input, is_admin};
use crate::outbox::Parcel;
use crate::plugin::{AUTOMATION, Opened};
use crate::{Gateway, Problem, Result, ledger, now};

/// The caller of test-signature is found by trying each plugin's secrets, so its body must be small.
const MAX_TEST_BYTES: usize = 4096;

type Peer = ConnectInfo<SocketAddr>;

pub(super) fn adapters(gateway: &Arc<Gateway>) -> Result<MethodRouter<Arc<Gateway>>> {
    let mut providers = HashMap::new();
    for provider in &gateway.config.providers {
        let publish = async |gateway: Arc<Gateway>, event: Event| {
            gateway.publish(&event.id, &event.kind, &event.raw, "").await
        };
        let receiver = gateway.receiver(
            provider.secrets.clone(),
            provider.name,
            provider.options.clone(),
            publish,
        );
        let named = |problem| Problem::invalid(format_args!("{}: {problem}", provider.name));
        providers.insert(provider.name, receiver.map_err(named)?);
    }
    let providers = Arc::new(providers);
    Ok(any(
        async move |State(gateway): Shared,
                    ConnectInfo(peer): Peer,
                    Path((category, adapter)): Path<(String, String)>,
                    request: Request| {
            let receiver = match category.as_str() {
                "plugins" if adapter != AUTOMATION => {
                    gateway.for_plugin(&adapter).await.map_err(Problem::discreetly)?
                }
                _ => providers
                    .get(adapter.as_str())
                    .cloned()
                    .ok_or_else(|| Problem::not_found("adapter set up"))?,
            };
            Result::Ok(receiver.respond(request, Some(peer.ip())).await)
        },
    ))
}

/// The caller is the plugin whose secret has signed, or the one that an admin names.
pub(super) async fn test_signature(
    State(gateway): Shared,
    ConnectInfo(peer): Peer,
    request: Request,
) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Named {
        plugin_id: String,
    }
    let (head, body) = request.into_parts();
    if is_admin(&gateway, &head.headers) {
        let Named { plugin_id } = input::json(body).await?;
        let plugin = gateway.registry.find(&plugin_id).await?.filter(|_| plugin_id != AUTOMATION);
        let id = gateway
            .send_test(&plugin.ok_or_else(|| Problem::not_found("plugin"))?.plugin.id)
            .await?;
        return Ok(accepted(&id).into_response());
    }
    let body = axum::body::to_bytes(body, MAX_TEST_BYTES)
        .await
        .map_err(|_| Problem::too_large(MAX_TEST_BYTES))?;
    let mut rejection = Rejection::WrongSignature;
    for plugin in gateway.registry.list().await.map_err(Problem::discreetly)? {
        let opened = plugin.open(&gateway.registry.vault)?;
        match Verifier::new(opened.secrets.clone())?.verify(&body, &head.headers) {
            Ok(_) => {
                let id = opened.plugin.id.clone();
                let send = move |gateway: Arc<Gateway>, _| {
                    let id = id.clone();
                    async move { gateway.send_test(&id).await.map(drop) }
                };
                let request = Request::from_parts(head, Body::from(body));
                let response =
                    gateway.signed_by(&opened, send)?.respond(request, Some(peer.ip())).await;
                // An address that is not allowed must not learn that its secret is right.
                if response.status() != StatusCode::FORBIDDEN {
                    return Ok(response.into_response());
                }
                rejection = Rejection::WrongSignature;
                break;
            }
            Err(why) => rejection = why,
        }
    }
    let status = StatusCode::from_u16(rejection.status()).map_err(Problem::invalid)?;
    Ok((status, rejection.code().as_str()).into_response())
}

impl Gateway {
    /// Its events get its id before their own, so that none can pass for another source's.
    async fn for_plugin(self: &Arc<Self>, id: &str) -> Result<Receiver> {
        let (opened, id) = (self.registry.get(id).await?, id.to_owned());
        self.signed_by(&opened, move |gateway: Arc<Self>, event: Event| {
            let source = id.clone();
            async move {
                let id = format!("{source}:{}", event.id);
                let body = with_id(&event.raw, &id)
                    .map_err(|_| Problem::invalid("a name in the body is not Unicode"))?;
                gateway.publish(&id, &event.kind, &Bytes::from(body), &source).await
            }
        })
    }

    fn signed_by<Run: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        opened: &Opened,
        handler: impl Fn(Arc<Self>, Event) -> Run + Send + Sync + 'static,
    ) -> Result<Receiver> {
        let options = Options {
            allowed_source_ips: opened.plugin.settings.allowed_source_ips.clone(),
            ..Options::default()
        };
        self.receiver(opened.secrets.clone(), &opened.plugin.id, options, handler)
    }

    fn receiver<Run: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        secrets: Vec<Secret>,
        name: &str,
        options: Options,
        handler: impl Fn(Arc<Self>, Event) -> Run + Send + Sync + 'static,
    ) -> Result<Receiver> {
        let (max_body_bytes, trusted_proxies) =
            (RetryPolicy::MAX_INBOUND_BYTES, self.config.trusted_proxies.clone());
        let (store, handling, counting): (Arc<dyn Store>, _, _) =
            (self.ledger.store.clone(), self.clone(), self.clone());
        let builder =
            Receiver::builder(secrets, &format!("gateway.{name}"), StoreSource::Own(store))
                .options(Options { max_body_bytes, trusted_proxies, ..options })
                .on("*", move |event| {
                    let run = handler(handling.clone(), event);
                    async { Ok(run.await?) }
                })
                .on_outcome(move |outcome| counting.metrics.received(outcome.code.as_str()));
        Ok(builder.build()?)
    }

    /// If it fails part of the way, the sender's retry reaches only the plugins that were left.
    async fn publish(
        self: &Arc<Self>,
        id: &str,
        kind: &str,
        body: &Bytes,
        source: &str,
    ) -> Result<()> {
        let mut plugins = self.registry.list().await?;
        plugins.retain(|plugin| plugin.id != source && plugin.takes(kind));
        // Each write has a copy of the body.
        for some in plugins.chunks(16) {
            let queues: Vec<_> = some.iter().map(|plugin| ledger::queue(&plugin.id, "")).collect();
            let mut writes = Vec::new();
            for queue in &queues {
                writes.push(self.accept(queue, Parcel::new(id, kind, None)?, body, true));
            }
            try_join_all(writes).await?;
        }
        Ok(())
    }

    /// It is sent whatever types the plugin takes.
    async fn send_test(self: &Arc<Self>, plugin: &str) -> Result<String> {
        let (id, kind) = (new_id("evt", now())?, "webhook.test");
        let data = RawValue::from_string(r#"{"test":true}"#.into()).map_err(Problem::invalid)?;
        let body = event_body(&id, kind, &data, now());
        self.accept(
            &ledger::queue(plugin, ""),
            Parcel::new(&id, kind, None)?,
            body.as_bytes(),
            false,
        )
        .await?;
        Ok(id)
    }
}

/// The same JSON object, with every other member as it was written.
fn with_id(body: &[u8], id: &str) -> serde_json::Result<Vec<u8>> {
    let (body, id) = (input::without_mark(body), serde_json::value::to_raw_value(id)?);
    let mut members: BTreeMap<String, &RawValue> = serde_json::from_slice(body)?;
    members.insert("id".into(), &id);
    serde_json::to_vec(&members)
}
