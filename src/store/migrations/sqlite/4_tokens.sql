CREATE TABLE tokens (
    -- The token's SHA-256, in hexadecimal.
    digest TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);
