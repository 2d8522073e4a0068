-- What scripts write with File.write, flows among it.
CREATE TABLE files (
    tenant TEXT NOT NULL,
    -- UTF-8, as bytes so that every database sorts it alike.
    path BLOB NOT NULL,
    sealed_text BLOB NOT NULL,
    PRIMARY KEY (tenant, path)
);
