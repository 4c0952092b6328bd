-- Format 1. Calls with several steps are functions, so that each is one round trip and one
-- transaction, and needs nothing of the session.

CREATE TABLE rolchat_format (version integer NOT NULL);
INSERT INTO rolchat_format VALUES (1);

CREATE TABLE rolchat_entries (
    key        text COLLATE "C" PRIMARY KEY,
    value      text NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX rolchat_entries_by_expiry ON rolchat_entries (expires_at);

CREATE TABLE rolchat_jobs (
    queue    text COLLATE "C" NOT NULL,
    key      text COLLATE "C" NOT NULL,
    payload  bytea NOT NULL,
    since    timestamptz NOT NULL DEFAULT now(),  -- added or redriven; for a dead job, when it died
    due_at   timestamptz DEFAULT now(),           -- under lease, its end; null for a dead job
    owner    text COLLATE "C",
    claims   integer NOT NULL DEFAULT 0,
    failures integer NOT NULL DEFAULT 0,
    reason   text,
    PRIMARY KEY (queue, key)
);
CREATE INDEX rolchat_jobs_by_due ON rolchat_jobs (queue, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX rolchat_jobs_by_owner ON rolchat_jobs (owner) WHERE owner IS NOT NULL;
CREATE INDEX rolchat_jobs_dead ON rolchat_jobs (queue, key) WHERE due_at IS NULL;

CREATE FUNCTION rolchat_after(ms bigint) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT now() + ms * interval '1 millisecond'
$$;

-- The last key is the claim's. Rows are locked in the order given, which is the same for every
-- caller, so admissions cannot deadlock. With a queue, it also enqueues.
--
-- A plan lasts as long as its session, and one that was made while a table was small would go on
-- scanning it. Hence enable_seqscan, here and below.
CREATE FUNCTION rolchat_admit(
    keys text[], vals text[], ttls bigint[], purge boolean,
    job_queue text, job_key text, job_payload bytea
) RETURNS text[] LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    held text[] := '{}';
    wrote boolean;
BEGIN
    FOR n IN 1 .. cardinality(keys) LOOP
        wrote := false;
        IF n < cardinality(keys) OR held = vals[1 : n - 1] THEN
            INSERT INTO rolchat_entries AS e VALUES (keys[n], vals[n], rolchat_after(ttls[n]))
            ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at
            WHERE e.expires_at <= now();
            wrote := FOUND;
        END IF;
        held[n] := CASE WHEN wrote THEN vals[n] ELSE
            (SELECT value FROM rolchat_entries WHERE key = keys[n] AND expires_at > now()) END;
    END LOOP;
    IF wrote AND job_queue IS NOT NULL THEN
        -- This commit is about to be answered with 200, so it must be on disk.
        IF current_setting('synchronous_commit') = 'off' THEN
            PERFORM set_config('synchronous_commit', 'on', true);
        END IF;
        INSERT INTO rolchat_jobs (queue, key, payload) VALUES (job_queue, job_key, job_payload)
        ON CONFLICT DO NOTHING;
    END IF;
    IF purge THEN
        DELETE FROM rolchat_entries WHERE key = ANY (ARRAY(
            SELECT key FROM rolchat_entries WHERE expires_at <= now()
            ORDER BY expires_at LIMIT 256 FOR UPDATE SKIP LOCKED));
    END IF;
    RETURN held;
END $$;

CREATE FUNCTION rolchat_put(entry_key text, entry_value text, ttl bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rolchat_entries VALUES (entry_key, entry_value, rolchat_after(ttl))
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at;
END $$;

CREATE FUNCTION rolchat_take(job_queue text, taker text, ttl bigint)
RETURNS SETOF rolchat_jobs LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY UPDATE rolchat_jobs SET due_at = rolchat_after(ttl) WHERE owner = taker RETURNING *;
    IF NOT FOUND THEN
        RETURN QUERY UPDATE rolchat_jobs
        SET claims = claims + 1, owner = taker, due_at = rolchat_after(ttl)
        WHERE (queue, key) = (
            SELECT queue, key FROM rolchat_jobs WHERE queue = job_queue AND due_at <= now()
            ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
        RETURNING *;
    END IF;
END $$;

-- The entry is locked before the job, as in rolchat_admit.
CREATE FUNCTION rolchat_done(job_queue text, job_key text, entry_key text, entry_value text, ttl bigint)
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    PERFORM rolchat_put(entry_key, entry_value, ttl);
    DELETE FROM rolchat_jobs WHERE queue = job_queue AND key = job_key;
END $$;
