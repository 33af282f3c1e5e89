-- The tables that version 2 adds. Text is `bytea`, which holds any byte and sorts by bytes whatever
-- the database's encoding and collation. It gets no statistics, since those keep samples that an
-- erasure would miss.

CREATE TABLE entries (
    seq int8 PRIMARY KEY CHECK (seq > 0),
    hash bytea NOT NULL,
    entry bytea NOT NULL
);
ALTER TABLE entries ALTER hash SET STATISTICS 0, ALTER entry SET STATISTICS 0;

-- Most rows are index rows, whose value is empty, so they need no place in a partition.
CREATE TABLE keys (key bytea PRIMARY KEY, in_partition bool NOT NULL);
ALTER TABLE keys ALTER key SET STATISTICS 0;

-- Whatever can be erased lies in a partition: a small table of keys and values, which a scrub
-- replaces with a clean copy. The kinds `text` and `raw` hold the parts of the entries from
-- `start` on. The kind `values` holds the values of the rows whose bucket is `start`.
CREATE TABLE partitions (
    kind text NOT NULL,
    start int8 NOT NULL,
    name text NOT NULL,
    needs_scrub bool NOT NULL DEFAULT false,
    PRIMARY KEY (kind, start)
);
CREATE SEQUENCE partition_numbers;

-- These tables were replaced, and only earlier snapshots still read them.
CREATE TABLE retired (name text PRIMARY KEY);
