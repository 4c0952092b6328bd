//! Reading entries and finding queues in Postgres.

use async_trait::async_trait;
use rolchat_webhooks_core::{Entry, Lease, StoreResult, Taken};
use tokio_postgres::types::Type;

use super::queue::taken;
use super::{Postgres, Value, column, int, text};
use crate::records::{Change, Having, Records, end_of, queues_sql};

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

    async fn apply(&self, changes: Vec<Change>) -> StoreResult<()> {
        // Each delete looks its rows up by key, since the planner may think that the table is small.
        const SQL: &str = "WITH changes AS (
                SELECT * FROM unnest($1, $2, $3, $4, $5, $6) AS c (queue, key, payload, entry, value, ttl)
            ), written AS (
                INSERT INTO rolchat_entries SELECT DISTINCT ON (entry) entry, value, rolchat_after(ttl) FROM changes
                ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at
            ), added AS (
                INSERT INTO rolchat_jobs (queue, key, payload)
                SELECT queue, key, payload FROM changes WHERE payload IS NOT NULL ON CONFLICT DO NOTHING
            ), done AS (
                DELETE FROM rolchat_jobs WHERE ctid = ANY (ARRAY(
                    SELECT (SELECT ctid FROM rolchat_jobs WHERE queue = c.queue AND key = c.key)
                    FROM changes c WHERE payload IS NULL))
            ), purged AS (
                DELETE FROM rolchat_entries WHERE key = ANY (ARRAY(
                    SELECT key FROM rolchat_entries WHERE expires_at <= now() AND key <> ALL ($4)
                    ORDER BY expires_at LIMIT 256 FOR UPDATE SKIP LOCKED))
            )
            SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";
        let texts = |field: fn(&Change) -> &str| changes.iter().map(field).collect::<Vec<_>>();
        let payloads: Vec<_> = changes.iter().map(|change| change.payload.as_deref()).collect();
        let ttls: Vec<_> = changes.iter().map(|change| change.entry.ttl_ms.cast_signed()).collect();
        let values: [Value<'_>; 6] = [
            (&texts(|change| &change.queue), Type::TEXT_ARRAY),
            (&texts(|change| &change.key), Type::TEXT_ARRAY),
            (&payloads, Type::BYTEA_ARRAY),
            (&texts(|change| &change.entry.key), Type::TEXT_ARRAY),
            (&texts(|change| &change.entry.value), Type::TEXT_ARRAY),
            (&ttls, Type::INT8_ARRAY),
        ];
        self.change(SQL, &values).await.map(drop)
    }

    async fn take_many(
        &self,
        lease: &Lease,
        limit: usize,
        prefix: &str,
    ) -> StoreResult<Vec<(Taken, Option<String>)>> {
        // A lease that a crash of the server loses only lets its job be taken sooner.
        const SQL: &str =
            "UPDATE rolchat_jobs j SET claims = claims + 1, owner = $2, due_at = rolchat_after($3)
            WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM rolchat_jobs WHERE queue = $1 AND due_at <= now()
                ORDER BY due_at LIMIT $4 FOR UPDATE SKIP LOCKED))
            RETURNING key, payload, failures, claims,
                (SELECT value FROM rolchat_entries WHERE key = $5 || j.key AND expires_at > now()),
                (SELECT set_config('synchronous_commit', 'off', true))";
        let (ttl, limit) = (lease.ttl_ms.cast_signed(), i64::try_from(limit).unwrap_or(i64::MAX));
        let values =
            [text(&lease.queue), text(&lease.owner), int(&ttl), int(&limit), text(&prefix)];
        self.pool
            .query(SQL, &values)
            .await?
            .iter()
            .map(|row| Ok((taken(row)?, column(row, 4)?)))
            .collect()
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
