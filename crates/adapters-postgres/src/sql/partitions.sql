-- Finding, making and replacing partitions.

-- Keys that differ only in their last two bytes share one of the 64 buckets, so that a scan of
-- neighbouring rows visits few partitions.
CREATE FUNCTION bucket_of(key bytea) RETURNS int4 LANGUAGE sql IMMUTABLE AS $$
    SELECT get_byte(sha256(substr(key, 1, greatest(length(key) - 2, 0))), 0) % 64
$$;

-- The parts are numbered 0 for text, 1 for raw and 2 for the request.
CREATE FUNCTION part_key(seq int8, part int4) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
    SELECT int8send(seq * 4 + part)
$$;

-- Makes a table that holds the live rows of `original`, or none if that is null.
CREATE FUNCTION new_table(original text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    made text := 'partition_' || nextval('partition_numbers');
BEGIN
    EXECUTE format('CREATE TABLE %I (key bytea NOT NULL, value bytea NOT NULL)', made);
    IF original IS NOT NULL THEN
        EXECUTE format('INSERT INTO %I SELECT key, value FROM %I', made, original);
    END IF;
    EXECUTE format('ALTER TABLE %I ADD PRIMARY KEY (key),
        ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0', made);
    RETURN made;
END $$;

CREATE FUNCTION new_partition(new_kind text, new_start int8) RETURNS text LANGUAGE sql AS $$
    INSERT INTO partitions (kind, start, name) VALUES (new_kind, new_start, new_table(NULL))
    RETURNING name
$$;

-- Replaces one partition that needs a scrub, and says whether there was one. The caller holds the
-- write lock. Earlier snapshots go on reading the old table, so no reader is in the way.
CREATE FUNCTION replace_partition() RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    stale partitions;
    clean text;
BEGIN
    SELECT * INTO stale FROM partitions WHERE needs_scrub LIMIT 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    clean := new_table(stale.name);
    UPDATE partitions SET name = clean, needs_scrub = false
        WHERE kind = stale.kind AND start = stale.start;
    INSERT INTO retired VALUES (stale.name);
    RETURN true;
END $$;

CREATE FUNCTION drop_retired(doomed text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM retired WHERE name = doomed;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    EXECUTE format('DROP TABLE %I', doomed);
    -- A running program of version 1 reads these two along with the version. With empty views in
    -- their place it asks for an upgrade, instead of calling the ledger damaged.
    IF doomed = 'journal' THEN
        CREATE VIEW journal (seq, hash, entry) AS SELECT 0::int8, ''::bytea, ''::bytea WHERE false;
    ELSIF doomed = 'state' THEN
        CREATE VIEW state (key, value) AS SELECT ''::bytea, ''::bytea WHERE false;
    END IF;
END $$;
