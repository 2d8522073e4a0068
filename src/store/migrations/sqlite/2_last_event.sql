-- No event of the session that anyone has seen has a number far above this.
ALTER TABLE sessions ADD COLUMN last_event BIGINT NOT NULL DEFAULT 0;
