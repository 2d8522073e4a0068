-- A released migration never changes: its checksum is in every store.
-- But for nodes, these are SQLite's tables, whose migrations explain the columns.

CREATE TABLE facts (
    name TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE states (
    tenant TEXT NOT NULL,
    name BYTEA NOT NULL,
    saved_at BIGINT NOT NULL,
    sealed_summary BYTEA NOT NULL,
    sealed_checkpoint BYTEA NOT NULL,
    PRIMARY KEY (tenant, name)
);

CREATE TABLE files (
    tenant TEXT NOT NULL,
    path BYTEA NOT NULL,
    sealed_text BYTEA NOT NULL,
    PRIMARY KEY (tenant, path)
);

CREATE TABLE tokens (
    digest TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

-- A row is a lease on all of the node's sessions. Deleting it is what ends the lease.
CREATE TABLE nodes (
    -- Never reused: a node that has lost its lease joins again under another.
    id TEXT PRIMARY KEY,
    -- Its --advertise.
    address TEXT NOT NULL,
    sealed_pass BYTEA NOT NULL,
    -- By the database's clock, so that the nodes' own need not agree.
    renewed_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
    expires_at TIMESTAMPTZ NOT NULL,
    -- NULL once it is stopping.
    free_places BIGINT DEFAULT 0,
    -- The revision of the tokens that it goes by.
    tokens_seen BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE sessions (
    life TEXT PRIMARY KEY,
    -- NULL while it has no owner.
    node TEXT REFERENCES nodes ON DELETE SET NULL,
    -- Rises with each new owner. Every write names it.
    fence BIGINT NOT NULL,
    tenant TEXT NOT NULL,
    -- Sorted by bytes, as the daemon sorts its own.
    id TEXT COLLATE "C" NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_tab BIGINT NOT NULL,
    last_ref BIGINT NOT NULL,
    last_event BIGINT NOT NULL,
    sealed_settings BYTEA NOT NULL,
    UNIQUE (tenant, id)
);

CREATE INDEX sessions_by_node ON sessions (node);

CREATE TABLE captures (
    life TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    sealed_checkpoint BYTEA NOT NULL
);

CREATE TABLE requests (
    life TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number BIGINT NOT NULL,
    sealed_request BYTEA NOT NULL,
    PRIMARY KEY (life, number)
);
