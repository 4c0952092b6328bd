-- Format 1. Times are Unix milliseconds.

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
    since    INTEGER NOT NULL,  -- when it was added or redriven; for a dead job, when it died
    due_at   INTEGER,           -- under lease, when the lease ends; null for a dead job
    owner    TEXT,
    claims   INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    reason   TEXT,
    UNIQUE (queue, key)
);
CREATE INDEX jobs_by_due ON jobs (queue, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_by_owner ON jobs (queue, owner) WHERE owner IS NOT NULL;
CREATE INDEX jobs_dead ON jobs (queue, key) WHERE due_at IS NULL;

-- Apart from its job, since SQLite rewrites a whole row when one column changes size.
CREATE TABLE payloads (
    id      INTEGER PRIMARY KEY,
    payload BLOB NOT NULL
);
CREATE TRIGGER payload_goes_with_job AFTER DELETE ON jobs BEGIN
    DELETE FROM payloads WHERE id = old.id;
END;
