//! What admins have done. It is never deleted.

use rolchat_webhooks_core::new_id;
use serde_json::json;

use crate::ledger::{self, AUDIT, FOR_EVER, Ledger};
use crate::{Result, now};

impl Ledger {
    pub(crate) async fn audit(&self, action: &str, owner: &str) -> Result<()> {
        let id = new_id("aud", now())?;
        let record =
            json!({ "id": id, "at": now().seconds(), "action": action, "plugin_id": owner });
        log::info!("{action}: {owner}");
        Ok(self.put(&ledger::entry([AUDIT, &id].concat(), &record, FOR_EVER)?).await?)
    }
}
