//! Rotating and revoking, and the audit log.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::Shared;
use super::input::{Owner, Page};
use crate::ledger::AUDIT;
use crate::{Gateway, Problem, Result, now};

/// Automation's alone can be shown again.
pub(super) async fn show(State(gateway): Shared, Owner(owner, _): Owner) -> Result<Json<Value>> {
    Ok(Json(json!({ "secret": *owner.plugin.secret(&gateway.registry.vault)? })))
}

pub(super) async fn rotate(State(gateway): Shared, Owner(owner, _): Owner) -> Result<Json<Value>> {
    let (id, vault) = (&owner.plugin.id, &gateway.registry.vault);
    let secret =
        gateway.registry.change(id, |plugin| plugin.rotate(vault, now().seconds())).await?;
    gateway.ledger.audit("secret.rotated", id).await?;
    Ok(Json(json!({ "secret": secret })))
}

pub(super) async fn revoke(State(gateway): Shared, Owner(owner, _): Owner) -> Result<Json<Value>> {
    // In a task, so that a client that hangs up cannot keep it out of the audit log.
    let revoking = gateway.tasks.spawn(revoke_and_tell(gateway.clone(), owner.plugin.id.clone()));
    Ok(Json(json!({ "secret": revoking.await.map_err(Problem::invalid)?? })))
}

async fn revoke_and_tell(gateway: Arc<Gateway>, id: String) -> Result<String> {
    let vault = &gateway.registry.vault;
    let secret =
        gateway.registry.change(&id, |plugin| plugin.revoke(vault, now().seconds())).await?;
    let audited = gateway.ledger.audit("secret.revoked", &id).await;
    gateway.tasks.spawn(gateway.clone().mail_admins(id));
    audited.map(|()| secret)
}

pub(super) async fn audit(State(gateway): Shared, page: Page) -> Result<Json<Vec<Value>>> {
    Ok(Json(gateway.ledger.page(AUDIT, page.cursor.as_deref(), page.limit).await?))
}
