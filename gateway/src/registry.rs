//! The plugins in the store. No read is older than the call that asks for it, so a secret that
//! another gateway has revoked is dead here at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rolchat_webhooks::generate_secret;
use rolchat_webhooks_core::{Entry, new_id};
use rolchat_webhooks_stores::lock;

use crate::ledger::{self, DEV_KEY, FOR_EVER, Ledger, PLUGINS, timely};
use crate::plugin::{AUTOMATION, Opened, Plugin, Settings};
use crate::vault::Vault;
use crate::{Problem, Result, now};

pub(crate) struct Registry {
    ledger: Ledger,
    pub(crate) vault: Vault,
    /// Callers that wait for one plugin share the next read of it.
    latest: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Reading>>>>>,
}

struct Reading {
    started: Instant,
    stored: String,
    opened: Arc<Opened>,
}

impl Registry {
    pub(crate) async fn open(ledger: Ledger, key: Option<&str>) -> Result<Self> {
        let vault = match key {
            Some(key) => Vault::new(key),
            None => Vault::new(&ledger.first(DEV_KEY, generate_secret()?).await?),
        };
        let (account, _) =
            Plugin::new(AUTOMATION.into(), Settings::default(), &vault, now().seconds())?;
        let first = entry(&account)?;
        // Whichever gateway came first wrote this, so opening it proves that the key is the same.
        ledger::read::<Plugin>(&ledger.first(&first.key, first.value).await?)?.open(&vault)?;
        Ok(Self { ledger, vault, latest: Mutex::default() })
    }

    /// Also gives its secret.
    pub(crate) async fn create(&self, settings: Settings) -> Result<(Plugin, String)> {
        let (plugin, secret) =
            Plugin::new(new_id("plg", now())?, settings, &self.vault, now().seconds())?;
        self.ledger.put(&entry(&plugin)?).await?;
        Ok((plugin, secret))
    }

    pub(crate) async fn find(&self, id: &str) -> Result<Option<Arc<Opened>>> {
        let asked = Instant::now();
        // Only a plugin that exists gets a place, since anyone may ask for any id.
        let place = lock(&self.latest).get(id).cloned().unwrap_or_default();
        let mut latest = place.lock().await;
        if let Some(reading) = latest.as_ref().filter(|reading| reading.started > asked) {
            return Ok(Some(reading.opened.clone()));
        }
        let started = Instant::now();
        let Some(stored) = self.stored(id).await? else {
            lock(&self.latest).remove(id);
            return Ok(None);
        };
        let opened = match latest.take().filter(|reading| reading.stored == stored) {
            Some(reading) => reading.opened,
            None => ledger::read::<Plugin>(&stored)?.open(&self.vault)?.into(),
        };
        *latest = Some(Reading { started, stored, opened: opened.clone() });
        lock(&self.latest).entry(id.into()).or_insert_with(|| place.clone());
        Ok(Some(opened))
    }

    pub(crate) async fn get(&self, id: &str) -> Result<Arc<Opened>> {
        self.find(id).await?.ok_or_else(|| Problem::not_found("plugin"))
    }

    /// Newest first.
    pub(crate) async fn list(&self) -> Result<Vec<Plugin>> {
        let mut plugins: Vec<Plugin> = self.ledger.page(PLUGINS, None, u32::MAX).await?;
        plugins.retain(|plugin| plugin.id != AUTOMATION);
        Ok(plugins)
    }

    /// Makes a change, and makes it again if another came in between.
    pub(crate) async fn change<T>(
        &self,
        id: &str,
        change: impl Fn(&mut Plugin) -> Result<T>,
    ) -> Result<T> {
        loop {
            let before = self.stored(id).await?.ok_or_else(|| Problem::not_found("plugin"))?;
            let mut plugin = ledger::read(&before)?;
            let result = change(&mut plugin)?;
            if timely(self.ledger.store.swap(&entry(&plugin)?, &before)).await? {
                return Ok(result);
            }
        }
    }

    pub(crate) async fn delete(&self, id: &str) -> Result<()> {
        while let Some(value) = self.stored(id).await? {
            timely(self.ledger.store.release(&Entry {
                key: [PLUGINS, id].concat(),
                value,
                ttl_ms: 0,
            }))
            .await?;
        }
        lock(&self.latest).remove(id);
        Ok(())
    }

    async fn stored(&self, id: &str) -> Result<Option<String>> {
        if !is_id(id) {
            return Ok(None);
        }
        Ok(self.ledger.get(&[PLUGINS, id].concat()).await?)
    }
}

/// Whether text from a URL could be one of our ids, and so may go into a key.
pub(crate) fn is_id(text: &str) -> bool {
    text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn entry(plugin: &Plugin) -> Result<Entry> {
    Ok(ledger::entry([PLUGINS, &plugin.id].concat(), plugin, FOR_EVER)?)
}
