//! Creating, reading, changing and deleting plugins.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use rolchat_webhooks::RetryPolicy;
use rolchat_webhooks_core::parse_networks;
use serde_json::{Map, Value, json};

use super::Shared;
use super::input::{self, Owner};
use crate::plugin::Settings;
use crate::{Gateway, Problem, Result, now};

const MAX_URL_BYTES: usize = 2048;
const MAX_LIST_BYTES: usize = 16 << 10;

pub(super) async fn create(
    State(gateway): Shared,
    body: Body,
) -> Result<(StatusCode, Json<Value>)> {
    let (plugin, secret) =
        gateway.registry.create(checked(&gateway, input::json(body).await?)?).await?;
    gateway.ledger.audit("plugin.created", &plugin.id).await;
    Ok((StatusCode::CREATED, Json(json!({ "id": plugin.id, "secret": secret }))))
}

pub(super) async fn list(State(gateway): Shared) -> Result<Json<Value>> {
    Ok(Json(
        gateway.registry.list().await?.iter().map(|plugin| plugin.view(now().seconds())).collect(),
    ))
}

pub(super) async fn show(Owner(owner, _): Owner) -> Json<Value> {
    Json(owner.plugin.view(now().seconds()))
}

/// A field that is left out stays, and one that is null goes back to its default.
pub(super) async fn change(
    State(gateway): Shared,
    Owner(owner, _): Owner,
    body: Body,
) -> Result<Json<Value>> {
    let given: Map<String, Value> = input::json(body).await?;
    let changing = gateway.registry.change(&owner.plugin.id, |plugin| {
        let mut fields = json!(plugin.settings);
        fields.as_object_mut().into_iter().for_each(|fields| fields.extend(given.clone()));
        plugin.settings =
            checked(&gateway, serde_path_to_error::deserialize(fields).map_err(Problem::invalid)?)?;
        Ok(plugin.view(now().seconds()))
    });
    let view = changing.await?;
    gateway.ledger.audit("plugin.changed", &owner.plugin.id).await;
    Ok(Json(view))
}

/// Its deliveries are dropped as they come due, and its dead letters by the next sweep.
pub(super) async fn delete(State(gateway): Shared, Owner(owner, _): Owner) -> Result<StatusCode> {
    gateway.registry.delete(&owner.plugin.id).await?;
    gateway.ledger.audit("plugin.deleted", &owner.plugin.id).await;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) fn checked_url(url: &str) -> Result<String> {
    if url.len() > MAX_URL_BYTES {
        return Err(Problem::invalid(format_args!("url: is over {MAX_URL_BYTES} bytes")));
    }
    Ok(url.trim().into())
}

fn checked(gateway: &Gateway, mut settings: Settings) -> Result<Settings> {
    settings.url = checked_url(&settings.url)?;
    drop(gateway.courier.request(&settings.url)?);
    let lists = [&settings.event_types, &settings.allowed_source_ips];
    if lists
        .into_iter()
        .flatten()
        .any(|list| list.iter().map(|entry| entry.len() + 1).sum::<usize>() > MAX_LIST_BYTES)
    {
        return Err(Problem::invalid(format_args!("a list may have {MAX_LIST_BYTES} bytes")));
    }
    if settings.event_types.as_ref().is_some_and(Vec::is_empty) {
        return Err(Problem::invalid("event_types: is empty; leave it out to take every type"));
    }
    for kind in settings.event_types.iter_mut().flatten() {
        *kind = rolchat_webhooks_core::exact_type(kind)?.into();
    }
    if let Some(list) = &settings.allowed_source_ips
        && parse_networks("allowed_source_ips", list)?.is_empty()
    {
        return Err(Problem::invalid(
            "allowed_source_ips: is empty; leave it out to allow any address",
        ));
    }
    let most = RetryPolicy::MAX_INBOUND_BYTES;
    if settings.max_body_bytes.is_some_and(|limit| !(1..=most).contains(&limit)) {
        return Err(Problem::invalid(format_args!("max_body_bytes: must be from 1 to {most}")));
    }
    Ok(settings)
}
