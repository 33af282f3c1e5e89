-- Writing rows and records. The caller holds the write lock.

-- Adds parts to the last partition of a kind, or to a new one if that has reached `bytes_max`.
CREATE FUNCTION append_parts(
    of_kind text, bytes_max int8, first_seq int8, part_keys bytea[], parts bytea[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    target text;
BEGIN
    SELECT name INTO target FROM partitions WHERE kind = of_kind ORDER BY start DESC LIMIT 1;
    IF target IS NULL OR bytes_max <= (
        SELECT pg_relation_size(oid) + pg_relation_size(reltoastrelid)
        FROM pg_class WHERE oid = target::regclass
    ) THEN
        target := new_partition(of_kind, first_seq);
    END IF;
    EXECUTE format('INSERT INTO %I SELECT unnest($1), unnest($2)', target) USING part_keys, parts;
END $$;

-- Appends records and changes rows. The result has a bit for each bucket whose values changed.
CREATE FUNCTION write(
    seqs int8[], hashes bytea[], new_entries bytea[],
    text_keys bytea[], texts bytea[], raw_keys bytea[], raws bytea[],
    removed_keys bytea[], put_keys bytea[], put_values bytea[]
) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    buckets int8 := 0;
    batch record;
    target text;
BEGIN
    INSERT INTO entries SELECT unnest(seqs), unnest(hashes), unnest(new_entries);
    -- Titles are kept apart from outputs, so that erasing one copies little.
    IF cardinality(texts) > 0 THEN
        PERFORM append_parts('text', 2 << 20, seqs[1], text_keys, texts);
    END IF;
    IF cardinality(raws) > 0 THEN
        PERFORM append_parts('raw', 16 << 20, seqs[1], raw_keys, raws);
    END IF;

    IF cardinality(removed_keys) > 0 THEN
        FOR batch IN
            WITH removed AS (DELETE FROM keys WHERE key = ANY (removed_keys) RETURNING *)
            SELECT bucket_of(key) AS bucket, array_agg(key) AS members
            FROM removed WHERE in_partition GROUP BY 1
        LOOP
            SELECT name INTO target FROM partitions WHERE kind = 'values' AND start = batch.bucket;
            EXECUTE format('DELETE FROM %I WHERE key = ANY ($1)', target) USING batch.members;
            buckets := buckets | (1::int8 << batch.bucket);
        END LOOP;
    END IF;

    -- A row that has a place in a partition keeps it, even if its value becomes empty.
    FOR batch IN
        WITH put (key, value) AS (SELECT unnest(put_keys), unnest(put_values)),
        listed AS (
            INSERT INTO keys SELECT key, length(value) > 0 FROM put
            ON CONFLICT (key) DO UPDATE SET in_partition = true
                WHERE excluded.in_partition AND NOT keys.in_partition
        )
        SELECT bucket_of(key) AS bucket, array_agg(key) AS members, array_agg(value) AS contents
        FROM put WHERE length(value) > 0 OR (SELECT in_partition FROM keys WHERE key = put.key)
        GROUP BY 1
    LOOP
        SELECT name INTO target FROM partitions WHERE kind = 'values' AND start = batch.bucket;
        IF target IS NULL THEN
            target := new_partition('values', batch.bucket);
        END IF;
        EXECUTE format('INSERT INTO %I SELECT unnest($1), unnest($2)
            ON CONFLICT (key) DO UPDATE SET value = excluded.value', target)
            USING batch.members, batch.contents;
        buckets := buckets | (1::int8 << batch.bucket);
    END LOOP;
    RETURN buckets;
END $$;

-- TRUNCATE would wait for readers, and empty the tables under earlier snapshots.
CREATE FUNCTION clear_rows() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    target text;
BEGIN
    DELETE FROM keys;
    FOR target IN SELECT name FROM partitions WHERE kind = 'values' LOOP
        EXECUTE format('DELETE FROM %I', target);
    END LOOP;
END $$;

-- Removes parts, notes their partitions for the next scrub, and says whether any was there.
CREATE FUNCTION erase(seqs int8[], parts int4[]) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    batch record;
    removed int8;
    any_removed bool := false;
BEGIN
    FOR batch IN
        SELECT home.kind, home.start, home.name, array_agg(part_key(seq, part)) AS members
        FROM unnest(seqs, parts) asked (seq, part), LATERAL (
            SELECT * FROM partitions
            WHERE kind = CASE part WHEN 1 THEN 'raw' ELSE 'text' END AND start <= seq
            ORDER BY start DESC LIMIT 1
        ) home GROUP BY 1, 2, 3
    LOOP
        EXECUTE format('DELETE FROM %I WHERE key = ANY ($1)', batch.name) USING batch.members;
        GET DIAGNOSTICS removed = ROW_COUNT;
        CONTINUE WHEN removed = 0;
        UPDATE partitions SET needs_scrub = true WHERE kind = batch.kind AND start = batch.start;
        any_removed := true;
    END LOOP;
    RETURN any_removed;
END $$;
