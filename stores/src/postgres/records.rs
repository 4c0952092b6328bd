//! Reading entries and finding queues in Postgres.

use async_trait::async_trait;
use rolchat_webhooks_core::{Entry, StoreResult};

use super::{Postgres, Value, column, int, text};
use crate::records::{Having, Records, end_of, queues_sql};

#[async_trait]
impl Records for Postgres {
    async fn get(&self, key: &str) -> StoreResult<Option<String>> {
        const SQL: &str = "SELECT value FROM rolchat_entries WHERE key = $1 AND expires_at > now()";
        Ok(self.texts(SQL, &[text(&key)]).await?.pop())
    }

    async fn scan(
        &self,
        prefix: &str,
        before: Option<&str>,
        limit: u32,
    ) -> StoreResult<Vec<String>> {
        const SQL: &str = "SELECT value FROM rolchat_entries
            WHERE key >= $1 AND key < $2 AND expires_at > now() ORDER BY key DESC LIMIT $3";
        self.texts(SQL, &[text(&prefix), text(&end_of(prefix, before)), int(&i64::from(limit))])
            .await
    }

    async fn swap(&self, entry: &Entry, expected: &str) -> StoreResult<bool> {
        const SQL: &str = "UPDATE rolchat_entries SET value = $2, expires_at = rolchat_after($3)
            WHERE key = $1 AND value IN ($2, $4) AND expires_at > now() RETURNING 1";
        let ttl = entry.ttl_ms.cast_signed();
        self.change(SQL, &[text(&entry.key), text(&entry.value), int(&ttl), text(&expected)]).await
    }

    async fn queues(&self, prefix: &str, having: Having) -> StoreResult<Vec<String>> {
        let sql = queues_sql("rolchat_jobs", "now()", having);
        self.texts(&sql, &[text(&prefix), text(&end_of(prefix, None))]).await
    }
}

impl Postgres {
    async fn texts(&self, sql: &str, values: &[Value<'_>]) -> StoreResult<Vec<String>> {
        self.pool.query(sql, values).await?.iter().map(|row| column(row, 0)).collect()
    }
}
