-- A gateway's store in format 1, with one delivery between attempts. It is never edited.
PRAGMA application_id = 1380144968;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE entries (
    key        TEXT PRIMARY KEY,
    value      TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "entries" VALUES('gateway:audit:aud_01MBBH2B8P8X2KRKD5E6ZKN65X','{"action":"plugin.created","at":1798904556,"id":"aud_01MBBH2B8P8X2KRKD5E6ZKN65X","plugin_id":"plg_01MBBH2B8NT7HMV6YEFBN033V6"}',99999999999999);
INSERT INTO "entries" VALUES('gateway:audit:aud_01MBBH2BK18JCW0V5CZZP9B7M8','{"action":"plugin.changed","at":1798904557,"id":"aud_01MBBH2BK18JCW0V5CZZP9B7M8","plugin_id":"plg_01MBBH2B8NT7HMV6YEFBN033V6"}',99999999999999);
INSERT INTO "entries" VALUES('gateway:format','1',99999999999999);
INSERT INTO "entries" VALUES('gateway:log:plg_01MBBH2B8NT7HMV6YEFBN033V6:dlv_01MBBH2B8TECHVA370YK54KBX3','{"id":"dlv_01MBBH2B8TECHVA370YK54KBX3","event_id":"evt_1","type":"a.b","url":null,"created_at":1798904556,"state":"pending","next_attempt_at":1798904571,"body_bytes":92,"body_excerpt":"{\"id\":\"evt_1\",\"type\":\"a.b\",\"occurred_at\":\"2027-01-02T15:42:36Z\",\"data\":{\"from\": \"format 1\"}}","attempts":[{"number":1,"at":1798904556,"duration_ms":1,"status":503,"response":""}]}',99999999999999);
INSERT INTO "entries" VALUES('gateway:plugin:automation','{"id":"automation","settings":{"url":"","event_types":null,"max_body_bytes":null,"allowed_source_ips":null},"created_at":1798904556,"secrets":[{"ciphertext":"kWLIqVWoidgZwGvNEdjK2uSXSlve003Oj3YSDffkrhuKt1ILZzNeoDmnQ/DzuW9vJIdhVYFOLfWW2724u5I64IfHxhlZ7vTx38yvxzxMdUthIJIK6NEFHhiWxKn3YgElKx4rvCnGyrH2hlMpQCJYWwcAba0b2MPj8etTge4k","created_at":1798904556,"expires_at":null}]}',99999999999999);
INSERT INTO "entries" VALUES('gateway:plugin:plg_01MBBH2B8NT7HMV6YEFBN033V6','{"id":"plg_01MBBH2B8NT7HMV6YEFBN033V6","settings":{"url":"https://hooks.test/in","event_types":["a.b"],"max_body_bytes":null,"allowed_source_ips":null},"created_at":1798904556,"secrets":[{"ciphertext":"X5N0V6vwUvAFP8nKHT9Tkn5mgKcaFwGXFBsIR78J39s0kh6aNcCw6lHhHENKaCUeGP97hP50jW+dHLc2Hv1cKRNRLnPSSZ1fAbmfLNsqpltofN+z9LjBQu8xpVI0BblPst9iO6tTnRFrlGwa+B+UxqqWdAjrjjXqz2aSakI5","created_at":1798904556,"expires_at":null}]}',99999999999999);
INSERT INTO "entries" VALUES('gateway:seen:plg_01MBBH2B8NT7HMV6YEFBN033V6:evt_1','"dlv_01MBBH2B8TECHVA370YK54KBX3"',99999999999999);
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
INSERT INTO "jobs" VALUES(1,'gateway:queue:plg_01MBBH2B8NT7HMV6YEFBN033V6 ','dlv_01MBBH2B8TECHVA370YK54KBX3',1798904556826,99999999999999,NULL,0,1,NULL);
CREATE TABLE payloads (
    id      INTEGER PRIMARY KEY,
    payload BLOB NOT NULL
);
INSERT INTO "payloads" VALUES(1,X'7B226964223A22646C765F30314D424248324238544543485641333730594B35344B425833222C226576656E745F6964223A226576745F31222C2274797065223A22612E62222C2275726C223A6E756C6C2C22637265617465645F6174223A313739383930343535367D0A7B226964223A226576745F31222C2274797065223A22612E62222C226F636375727265645F6174223A22323032372D30312D30325431353A34323A33365A222C2264617461223A7B2266726F6D223A2022666F726D61742031227D7D');
CREATE INDEX entries_by_expiry ON entries (expires_at);
CREATE INDEX jobs_by_due ON jobs (queue, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_by_owner ON jobs (queue, owner) WHERE owner IS NOT NULL;
CREATE INDEX jobs_dead ON jobs (queue, key) WHERE due_at IS NULL;
CREATE TRIGGER payload_goes_with_job AFTER DELETE ON jobs BEGIN
    DELETE FROM payloads WHERE id = old.id;
END;
COMMIT;
