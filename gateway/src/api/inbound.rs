//! Posts from providers and from plugins' own systems. Each passes through the SDK's own receiver,
//! whose handler queues the event for the plugins that take it.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Path, Request, State};
use axum::routing::{MethodRouter, any};
use bytes::Bytes;
use futures_util::future::try_join_all;
use rolchat_webhooks::store::{Store, StoreSource};
use rolchat_webhooks::{Event, Options, Receiver, RetryPolicy, Secret};
use serde_json::value::RawValue;

use super::{Shared, input};
use crate::outbox::Parcel;
use crate::plugin::{AUTOMATION, Opened};
use crate::{Gateway, Problem, Result, ledger};

pub(super) type Peer = ConnectInfo<SocketAddr>;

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

impl Gateway {
    /// Its events get its id before their own, so that none can pass for another source's.
    async fn for_plugin(self: &Arc<Self>, id: &str) -> Result<Receiver> {
        let (opened, id) = (self.registry.get(id).await?, id.to_owned());
        self.signed_by(&opened, &opened.plugin.id, move |gateway: Arc<Self>, event: Event| {
            let source = id.clone();
            async move {
                let id = format!("{source}:{}", event.id);
                let body = with_id(&event.raw, &id)
                    .map_err(|_| Problem::invalid("a name in the body is not Unicode"))?;
                gateway.publish(&id, &event.kind, &Bytes::from(body), &source).await
            }
        })
    }

    pub(super) fn signed_by<Run: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        opened: &Opened,
        name: &str,
        handler: impl Fn(Arc<Self>, Event) -> Run + Send + Sync + 'static,
    ) -> Result<Receiver> {
        let options = Options {
            allowed_source_ips: opened.plugin.settings.allowed_source_ips.clone(),
            ..Options::default()
        };
        self.receiver(opened.secrets.clone(), name, options, handler)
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
}

/// The same JSON object, with every other member as it was written.
fn with_id(body: &[u8], id: &str) -> serde_json::Result<Vec<u8>> {
    let (body, id) = (input::without_mark(body), serde_json::value::to_raw_value(id)?);
    let mut members: BTreeMap<String, &RawValue> = serde_json::from_slice(body)?;
    members.insert("id".into(), &id);
    serde_json::to_vec(&members)
}
