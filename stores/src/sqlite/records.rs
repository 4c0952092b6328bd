//! Reading entries and finding queues in SQLite.

use async_trait::async_trait;
use rolchat_webhooks_core::{Entry, StoreResult};
use rusqlite::{Connection, Params, Result};

use super::{Durability, Sqlite, change, get};
use crate::records::{Having, Records, end_of, queues_sql};

#[async_trait]
impl Records for Sqlite {
    async fn get(&self, key: &str) -> StoreResult<Option<String>> {
        let key = key.to_owned();
        self.writer.run(Durability::Lazy, move |db, now| get(db, &key, now)).await
    }

    async fn scan(
        &self,
        prefix: &str,
        before: Option<&str>,
        limit: u32,
    ) -> StoreResult<Vec<String>> {
        const SQL: &str = "SELECT value FROM entries WHERE key >= ? AND key < ? AND +expires_at > ?
            ORDER BY key DESC LIMIT ?";
        let (start, end) = (prefix.to_owned(), end_of(prefix, before));
        self.writer
            .run(Durability::Lazy, move |db, now| texts(db, SQL, (start, end, now, limit)))
            .await
    }

    async fn swap(&self, entry: &Entry, expected: &str) -> StoreResult<bool> {
        const SQL: &str = "UPDATE entries SET value = ?2, expires_at = ?3 + ?4
            WHERE key = ?1 AND value IN (?2, ?5) AND expires_at > ?3";
        let (Entry { key, value, ttl_ms }, expected) = (entry.clone(), expected.to_owned());
        self.writer
            .run(Durability::Synced, move |db, now| {
                change(db, SQL, (key, value, now, ttl_ms, expected))
            })
            .await
    }

    async fn queues(&self, prefix: &str, having: Having) -> StoreResult<Vec<String>> {
        // The time is named once more, so that there are always three values.
        let sql = queues_sql("jobs", "$3", having) + " AND $3 > 0";
        let (start, end) = (prefix.to_owned(), end_of(prefix, None));
        self.writer.run(Durability::Lazy, move |db, now| texts(db, &sql, (start, end, now))).await
    }
}

fn texts(db: &Connection, sql: &str, values: impl Params) -> Result<Vec<String>> {
    db.prepare_cached(sql)?.query_map(values, |row| row.get(0))?.collect()
}
