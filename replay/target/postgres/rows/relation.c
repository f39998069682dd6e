#include "replay/target/postgres/rows/relation.h"

#include <stdlib.h>

#include "base/text.h"
#include "replay/target/postgres/rows/values.h"

enum {
    AT_PLACE,
    AT_OID,
    AT_PARTITIONED,
    AT_REACTS,
    AT_NAME,
    AT_TYPE,
    AT_EQUALITY,
    AT_LEADS,
    AT_ENUM,
    AT_PADDED
};

/* Each OFFSET 0 keeps a lookup on its index, so the cost does not grow with the catalog.
 * 100 is the default collation; 403 and 405 are btree and hash; 0 to 2 are an Equality. */
static const char list_attributes[] =
    "SELECT w.n - 1, c.oid, c.relkind = 'p',"
    " c.relhastriggers OR c.relhasrules OR c.relforcerowsecurity OR a.attidentity = 'a',"
    " a.attname, format_type(b.oid, -1),"
    " CASE WHEN b.typtype = 'e' OR b.typname IN ('bool', 'int2', 'int4', 'int8', 'uuid', 'date',"
    "   'time', 'timestamp', 'timestamptz', 'bytea')"
    "  OR b.typname IN ('text', 'varchar') AND a.attcollation = 100 THEN 2"
    " WHEN b.typtype = 'r' OR b.typname IN ('text', 'varchar', 'bpchar', 'numeric', 'float4',"
    "  'float8', 'interval', 'timetz', 'inet', 'cidr', 'macaddr', 'macaddr8', 'jsonb', 'citext')"
    "  THEN 1 ELSE 0 END,"
    " a.attnum = ANY (c.leading), b.typtype = 'e', b.typname = 'bpchar' AND a.atttypmod > 0"
    " FROM unnest($1::text[]) WITH ORDINALITY w (name, n)"
    " CROSS JOIN LATERAL (SELECT oid, relkind, relhastriggers, relhasrules, relforcerowsecurity,"
    "  ARRAY(SELECT indkey[0] FROM pg_index i WHERE indrelid = r.oid AND indisvalid"
    "   AND indpred IS NULL AND (SELECT relam FROM pg_class WHERE oid = indexrelid) IN (403, 405))"
    "  AS leading FROM pg_class r WHERE oid = to_regclass(w.name) AND relkind IN ('r', 'p')"
    "  OFFSET 0) c"
    " LEFT JOIN LATERAL (SELECT attname, attnum, atttypid, atttypmod, attidentity, attcollation"
    "  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) a"
    "  ON true"
    " LEFT JOIN LATERAL (SELECT oid, typname, typtype FROM pg_type WHERE oid ="
    "  (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = a.atttypid)"
    "  OFFSET 0) b ON true ORDER BY w.n";

void pg_relations_forget(Postgres *pg)
{
    map_free(&pg->relations);
    arena_free(&pg->relation_memory);
}

static void remember(Postgres *pg, const char *quoted, const Answer *answer, size_t first,
                     size_t count)
{
    Arena *arena = &pg->relation_memory;
    Relation *relation = arena_alloc(arena, 1, sizeof *relation);

    *relation = (Relation){
        .quoted = arena_strdup(arena, quoted),
        .oid = arena_strdup(arena, answer_at(answer, first, AT_OID)),
        .partitioned = answer_is_true(answer, first, AT_PARTITIONED),
        .attributes = arena_alloc(arena, count, sizeof(Attribute)),
        .attribute_count = count,
    };
    for (size_t row = first; row < first + count; row++) {
        const char *name = answer_at(answer, row, AT_NAME);
        const char *type = answer_at(answer, row, AT_TYPE);

        relation->may_react |= answer_is_true(answer, row, AT_REACTS);
        relation->attributes[row - first] = (Attribute){
            .name = arena_strdup(arena, name),
            .quoted = arena_strdup(arena, pg_name(pg, name)),
            .type = arena_strdup(arena, type),
            .equality = (Equality)(answer_at(answer, row, AT_EQUALITY)[0] - '0'),
            .is_array = text_ends_with(type, "[]"),
            .is_enum = answer_is_true(answer, row, AT_ENUM),
            .is_padded = answer_is_true(answer, row, AT_PADDED),
            .leads_index = answer_is_true(answer, row, AT_LEADS),
        };
    }
    map_put(&pg->relations, slice_of(quoted), relation);
}

static bool load(Postgres *pg, Names wanted, Error *err)
{
    Buffer list = {0};
    Answer answer;

    pg_array_literal(wanted, &list);
    if (!session_query_often(&pg->session, list_attributes, PG_ARGS(pg_keep(pg, &list)), &answer,
                             err))
        return false;
    for (size_t first = 0, end = 0; first < answer.count; first = end) {
        const char *place = answer_at(&answer, first, AT_PLACE);

        while (end < answer.count && text_equal(answer_at(&answer, end, AT_PLACE), place))
            end++;
        remember(pg, wanted.items[strtoul(place, NULL, 10)], &answer, first, end - first);
    }
    return true;
}

static const Attribute *find_attribute(const Relation *relation, const char *name, size_t likely)
{
    for (size_t i = 0; i < relation->attribute_count; i++) {
        const Attribute *attribute =
            &relation->attributes[(likely + i) % relation->attribute_count];

        if (text_equal(attribute->name, name))
            return attribute;
    }
    return NULL;
}

static bool tie(Postgres *pg, const char *quoted_name, Binding *binding, Error *err)
{
    const Table *table = binding->table;

    binding->relation = map_get(&pg->relations, slice_of(quoted_name));
    if (!binding->relation)
        return FAIL(err, ERROR_REFUSED, "create it, or use --reseed --yes",
                    "the target has no table %s", quoted_name);
    binding->attributes =
        arena_alloc(&pg->session.scratch, table->column_count, sizeof(Attribute *));
    for (size_t i = 0; i < table->column_count; i++)
        binding->attributes[i] = find_attribute(binding->relation, table->columns[i].name, i);
    return true;
}

static bool bind_named(Postgres *pg, const char *const *names, Binding *bindings, size_t count,
                       Error *err)
{
    const char **unknown = arena_alloc(&pg->session.scratch, count, sizeof *unknown);
    size_t unknown_count = 0;

    if (!session_in_transaction(&pg->session))
        pg_relations_forget(pg);
    for (size_t i = 0; i < count; i++)
        if (!map_get(&pg->relations, slice_of(names[i])))
            unknown[unknown_count++] = names[i];
    if (unknown_count && !load(pg, (Names){unknown, unknown_count}, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!tie(pg, names[i], &bindings[i], err))
            return false;
    return true;
}

bool pg_bind(Postgres *pg, Binding *bindings, size_t count, Error *err)
{
    const char **names = arena_alloc(&pg->session.scratch, count, sizeof *names);

    for (size_t i = 0; i < count; i++)
        names[i] = pg_table_name(pg, bindings[i].table);
    return bind_named(pg, names, bindings, count, err);
}

bool pg_bind_as(Postgres *pg, const char *quoted_name, Binding *binding, Error *err)
{
    return bind_named(pg, &quoted_name, binding, 1, err);
}

bool pg_binding_has(const Binding *binding, ColumnList columns, Error *err)
{
    for (size_t i = 0; i < columns.count; i++)
        if (!binding->attributes[columns.places[i]])
            return FAIL(err, ERROR_REFUSED, "add it, or use --reseed --yes",
                        "the target's table %s has no column \"%s\"", binding->relation->quoted,
                        binding->table->columns[columns.places[i]].name);
    return true;
}
