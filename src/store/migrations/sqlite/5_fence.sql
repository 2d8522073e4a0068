-- Rises only in PostgreSQL, where a session can change its owner. It is here so that both take the same queries.
ALTER TABLE sessions ADD COLUMN fence BIGINT NOT NULL DEFAULT 1;
