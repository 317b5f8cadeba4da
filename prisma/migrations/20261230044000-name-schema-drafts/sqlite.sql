-- Until now a JSON Schema that held `"items":[` anywhere was read as draft 7, whatever its `$schema` said. Each such
-- schema now says so itself, and keeps its meaning. The ledger keeps the text that was saved.
UPDATE "PolicyVersion" SET "document" = json_set("document", '$.tools', json((
    SELECT json_group_object("key", json(CASE
        WHEN instr("value" -> '$.schema', '"items":[') AND NOT instr(coalesce("value" -> '$.schema."$schema"', ''), 'draft-0')
        THEN json_set("value", '$.schema."$schema"', 'http://json-schema.org/draft-07/schema#')
        ELSE "value" END))
    FROM json_each("document", '$.tools'))))
WHERE instr("document" -> '$.tools', '"items":[');
UPDATE "PolicyVersion" SET "document" = json_set("document", '$.tools', json((
    SELECT json_group_object("key", json(CASE
        WHEN instr("value" -> '$.outputSchema', '"items":[') AND NOT instr(coalesce("value" -> '$.outputSchema."$schema"', ''), 'draft-0')
        THEN json_set("value", '$.outputSchema."$schema"', 'http://json-schema.org/draft-07/schema#')
        ELSE "value" END))
    FROM json_each("document", '$.tools'))))
WHERE instr("document" -> '$.tools', '"items":[');
