//! What admins have done. It is never deleted.

use rolchat_webhooks_core::new_id;
use serde_json::json;

use crate::ledger::{self, AUDIT, FOR_EVER, Ledger};
use crate::{Result, now};

impl Ledger {
    /// The action has happened by now, and its caller may need a secret that only the answer holds. So
    /// if the store fails, the entry is in the log alone.
    pub(crate) async fn audit(&self, action: &str, owner: &str) {
        match self.write_audit(action, owner).await {
            Ok(()) => log::info!("{action}: {owner}"),
            Err(problem) => log::error!("{action}: {owner}; it is not in the audit log: {problem}"),
        }
    }

    async fn write_audit(&self, action: &str, owner: &str) -> Result<()> {
        let id = new_id("aud", now())?;
        let record =
            json!({ "id": id, "at": now().seconds(), "action": action, "plugin_id": owner });
        Ok(self.put(&ledger::entry([AUDIT, &id].concat(), &record, FOR_EVER)?).await?)
    }
}
