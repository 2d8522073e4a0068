-- A released migration never changes: its checksum is in every store.
-- Columns named sealed_* hold an envelope of seal.rs. Times are milliseconds since 1970.

CREATE TABLE facts (
    name TEXT PRIMARY KEY,
    value BLOB NOT NULL
);

CREATE TABLE states (
    tenant TEXT NOT NULL,
    -- UTF-8, as bytes because a name may hold a NUL.
    name BLOB NOT NULL,
    saved_at BIGINT NOT NULL,
    sealed_summary BLOB NOT NULL,
    sealed_checkpoint BLOB NOT NULL,
    PRIMARY KEY (tenant, name)
);

CREATE TABLE sessions (
    -- Unlike the id, never reused, so that a late write cannot reach a later session.
    life TEXT PRIMARY KEY,
    node TEXT NOT NULL,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_tab BIGINT NOT NULL,
    last_ref BIGINT NOT NULL,
    sealed_settings BLOB NOT NULL
);

-- Apart from its session, whose row is rewritten after every action.
CREATE TABLE captures (
    life TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    sealed_checkpoint BLOB NOT NULL
);

CREATE TABLE requests (
    life TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number BIGINT NOT NULL,
    sealed_request BLOB NOT NULL,
    PRIMARY KEY (life, number)
);
