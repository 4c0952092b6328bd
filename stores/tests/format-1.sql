-- A SQLite store in format 1, which every later release must open. Never edit it.
-- The event 1 was handled, "waiting" is in the inbox, and "dead" is a dead letter.
PRAGMA application_id = 1380144968;
PRAGMA user_version = 1;
CREATE TABLE entries (
    key        TEXT PRIMARY KEY,
    value      TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX entries_by_expiry ON entries (expires_at);
CREATE TABLE jobs (
    id       INTEGER PRIMARY KEY,
    queue    TEXT NOT NULL,
    key      TEXT NOT NULL,
    since    INTEGER NOT NULL,
    due_at   INTEGER,
    owner    TEXT,
    claims   INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    reason   TEXT,
    UNIQUE (queue, key)
);
CREATE INDEX jobs_by_due ON jobs (queue, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_by_owner ON jobs (queue, owner) WHERE owner IS NOT NULL;
CREATE INDEX jobs_dead ON jobs (queue, key) WHERE due_at IS NULL;
CREATE TABLE payloads (
    id      INTEGER PRIMARY KEY,
    payload BLOB NOT NULL
);
CREATE TRIGGER payload_goes_with_job AFTER DELETE ON jobs BEGIN
    DELETE FROM payloads WHERE id = old.id;
END;
INSERT INTO entries VALUES ('rolchat:{n}:event:1', 'safe:0123456789abcdef01234567', 99999999999999);
INSERT INTO jobs VALUES
    (1, 'rolchat:{n}:inbox', 'waiting', 1713615825000, 1713615825000, NULL, 0, 2, NULL),
    (2, 'rolchat:{n}:inbox', 'dead', 1713615826000, NULL, NULL, 0, 12, 'no luck');
INSERT INTO payloads SELECT id, CAST(
    '{"id":"' || key || '","type":"a.b","occurredAt":null,"timestamp":1713615825,"attempt":null,'
    || '"dataSpan":[8,11]}' || char(10) || '{"data":[7]}' AS BLOB) FROM jobs;
