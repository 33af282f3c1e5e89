-- Reading rows and records. The server keeps the plans of a function's statements, so callers
-- need no prepared statements, which a pooler could not follow.
--
-- A reader must keep no lock on a partition, or a scrub could not drop it while the reader is
-- paused. So each function reads inside a block that it then rolls back by raising TB000, which
-- frees the locks and keeps the result. Appending nothing to a value fetches it while the table is
-- still locked. If a scrub has dropped a partition that the snapshot needs, the result ends with a
-- row whose first column is null.

-- The rows come in no order.
CREATE FUNCTION scan(low bytea, high bytea, most int8, descending bool)
RETURNS TABLE (row_key bytea, row_value bytea) LANGUAGE plpgsql AS $$
DECLARE
    batch record;
BEGIN
    FOR batch IN
        SELECT bucket, array_agg(key) AS members, (
            SELECT name FROM partitions WHERE kind = 'values' AND start = bucket
        ) FROM (
            (SELECT * FROM keys WHERE NOT descending AND key >= low AND key < high
                ORDER BY key LIMIT most)
            UNION ALL
            (SELECT * FROM keys WHERE descending AND key >= low AND key < high
                ORDER BY key DESC LIMIT most)
        ) asked, LATERAL (SELECT CASE WHEN in_partition THEN bucket_of(key) END) placed (bucket)
        GROUP BY bucket
    LOOP
        IF batch.bucket IS NULL THEN
            RETURN QUERY SELECT unnest(batch.members), ''::bytea;
            CONTINUE;
        END IF;
        BEGIN
            RETURN QUERY EXECUTE format(
                'SELECT key, value || $2 FROM %I WHERE key = ANY ($1)', batch.name
            ) USING batch.members, ''::bytea;
            RAISE SQLSTATE 'TB000';
        EXCEPTION
            WHEN SQLSTATE 'TB000' THEN NULL;
            WHEN undefined_table THEN RETURN NEXT; RETURN;
        END;
    END LOOP;
END $$;

-- The row at one key, as `scan` would give it, for much less work.
CREATE FUNCTION look_up(wanted bytea)
RETURNS TABLE (row_key bytea, row_value bytea) LANGUAGE plpgsql AS $$
DECLARE
    is_in_partition bool;
    source text;
BEGIN
    SELECT in_partition INTO is_in_partition FROM keys WHERE key = wanted;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    row_value := '';
    IF is_in_partition THEN
        SELECT name INTO source FROM partitions WHERE kind = 'values' AND start = bucket_of(wanted);
        BEGIN
            EXECUTE format('SELECT value || $2 FROM %I WHERE key = $1', source)
                INTO row_value USING wanted, ''::bytea;
            RAISE SQLSTATE 'TB000';
        EXCEPTION
            WHEN SQLSTATE 'TB000' THEN NULL;
            WHEN undefined_table THEN row_value := NULL; RETURN NEXT; RETURN;
        END;
    END IF;
    IF row_value IS NOT NULL THEN
        row_key := wanted;
        RETURN NEXT;
    END IF;
END $$;

-- The last entry, the ledger's stamp, and the values at the `expected` keys, in their order. If the
-- last entry is still `known_seq`, the caller wants only the first `unknown` of those values.
CREATE FUNCTION head(
    expected_keys bytea[], known_seq int8, unknown int8,
    OUT seq int8, OUT hash bytea, OUT entry bytea,
    OUT version int4, OUT revision int8, OUT expected bytea[]
) LANGUAGE plpgsql AS $$
DECLARE
    wanted bytea;
    stored record;
BEGIN
    SELECT l.version, l.revision INTO STRICT version, revision FROM ledger l;
    SELECT e.seq, e.hash, e.entry INTO seq, hash, entry FROM entries e ORDER BY e.seq DESC LIMIT 1;
    expected := '{}';
    FOREACH wanted IN ARRAY expected_keys LOOP
        EXIT WHEN seq = known_seq AND cardinality(expected) = unknown;
        IF NOT EXISTS (SELECT FROM keys WHERE key = wanted) THEN
            expected := array_append(expected, NULL);
            CONTINUE;
        END IF;
        SELECT * INTO stored FROM look_up(wanted);
        -- Whoever asks for an unreadable row later will hear what is wrong.
        EXIT WHEN stored.row_key IS NULL;
        expected := array_append(expected, stored.row_value);
    END LOOP;
END $$;

-- The SQL for one part of the entry `e`, from the partition that holds the entry `at`.
CREATE FUNCTION part_sql(is_wanted bool, of_kind text, at int8, part int4)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((
        SELECT format('(SELECT value FROM %I WHERE key = part_key(e.seq, %s))', name, part)
        FROM partitions WHERE is_wanted AND kind = of_kind AND start <= at
        ORDER BY start DESC LIMIT 1
    ), 'NULL::bytea');
END $$;

-- Up to `most` records from `low` on, in order, which stop once they hold 4 MiB.
CREATE FUNCTION page(low int8, most int8, with_text bool, with_raw bool, with_request bool)
RETURNS TABLE (seq int8, hash bytea, entry bytea, text bytea, raw bytea, request bytea)
LANGUAGE plpgsql AS $$
DECLARE
    room int8 := 4194304;
    high int8;
BEGIN
    IF NOT (with_text OR with_raw OR with_request) THEN
        FOR seq, hash, entry IN
            SELECT e.seq, e.hash, e.entry FROM entries e WHERE e.seq >= low ORDER BY e.seq LIMIT most
        LOOP
            RETURN NEXT;
            room := room - length(entry);
            EXIT WHEN room <= 0;
        END LOOP;
        RETURN;
    END IF;
    BEGIN
        -- Each turn reads a run of entries whose parts lie in the same partitions.
        WHILE low IS NOT NULL AND most > 0 AND room > 0 LOOP
            high := least(
                (SELECT min(start) FROM partitions WHERE kind = 'text' AND start > low),
                (SELECT min(start) FROM partitions WHERE kind = 'raw' AND start > low));
            FOR seq, hash, entry, text, raw, request IN EXECUTE format(
                'SELECT seq, hash, entry, %s, %s, %s FROM entries e
                    WHERE seq >= $1 AND seq < $2 ORDER BY seq LIMIT $3',
                part_sql(with_text, 'text', low, 0), part_sql(with_raw, 'raw', low, 1),
                part_sql(with_request, 'text', low, 2)
            ) USING low, coalesce(high, 9223372036854775807), most LOOP
                text := text || ''::bytea;
                raw := raw || ''::bytea;
                request := request || ''::bytea;
                RETURN NEXT;
                most := most - 1;
                room := room - length(entry) - coalesce(length(text), 0)
                    - coalesce(length(raw), 0) - coalesce(length(request), 0);
                EXIT WHEN room <= 0;
            END LOOP;
            low := high;
        END LOOP;
        RAISE SQLSTATE 'TB000';
    EXCEPTION
        WHEN SQLSTATE 'TB000' THEN NULL;
        WHEN undefined_table THEN seq := NULL; RETURN NEXT;
    END;
END $$;
