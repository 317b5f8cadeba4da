-- Until now a JSON Schema that held `"items":[` anywhere was read as draft 7, whatever its `$schema` said. Each such
-- schema now says so itself, and keeps its meaning. The ledger keeps the text that was saved.
-- `json` keeps the order of keys and every digit, where `jsonb` would not. Its functions refuse \u0000 and half a
-- surrogate pair, so escapes are disguised meanwhile.
UPDATE "PolicyVersion" SET "document" = replace((
    SELECT json_object_agg(setting.key, CASE WHEN setting.key <> 'tools' THEN setting.value ELSE (
        SELECT coalesce(json_object_agg(tool.key, (
            SELECT coalesce(json_object_agg(field.key, CASE
                WHEN field.key IN ('schema', 'outputSchema') AND strpos(field.value::text, '"items":[') > 0
                    AND strpos(coalesce(field.value ->> '$schema', ''), 'draft-0') = 0
                THEN (
                    SELECT json_object_agg(key, value) FROM (
                        SELECT key, value FROM json_each(field.value) WHERE key <> '$schema'
                        UNION ALL SELECT '$schema', '"http://json-schema.org/draft-07/schema#"'::json
                    ) AS keywords)
                ELSE field.value END), '{}')
            FROM json_each(tool.value) AS field)), '{}')
        FROM json_each(setting.value) AS tool) END)
    FROM json_each(regexp_replace("document", '(?<!\\)((?:\\\\)*)\\u', '\1~7f3a9c51~', 'g')::json) AS setting
)::text, '~7f3a9c51~', '\u')
WHERE strpos("document", '"items":[') > 0;
