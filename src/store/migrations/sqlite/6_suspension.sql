-- A suspended session that nobody uses does not count against its tenant's quota.
ALTER TABLE sessions ADD COLUMN is_idle BIGINT NOT NULL DEFAULT 0;

-- Cookies are kept apart from the capture, so that a large one does not hold them up.
CREATE TABLE cookie_jars (
    life TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    sealed_jar BLOB NOT NULL
);

-- A session's downloads, in pieces, from an orderly stop until it has a browser again.
CREATE TABLE downloads (
    life TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number BIGINT NOT NULL,
    sealed_piece BLOB NOT NULL,
    PRIMARY KEY (life, number)
);
