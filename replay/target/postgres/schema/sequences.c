#include "replay/target/postgres/schema/sequences.h"

#include <inttypes.h>

#include "base/text.h"
#include "replay/target/postgres/rows/values.h"

enum { AT_SPACE, AT_NAME, AT_FURTHEST };

/* With each sequence comes SQL for the furthest value in the columns that draw on it, and
 * for the values that they once held, which are $2 to $4. */
static const char list_sequences[] =
    "WITH uses (sequence, relation, number) AS (SELECT objid, refobjid, refobjsubid FROM pg_depend"
    "  WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype IN ('a', 'i')"
    "  UNION SELECT refobjid, adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON d.oid = objid"
    "  WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass"
    "  AND pg_get_expr(adbin, adrelid) ~ '^\\(?nextval\\(.*::regclass\\)(\\)::[a-z]+)?$'),"
    " seen (relid, name, held) AS (SELECT to_regclass(relation)::oid, name,"
    "  string_agg(', ' || held, '') FROM unnest($2::text[], $3::text[], $4::bigint[])"
    "  s (relation, name, held) GROUP BY 1, 2)"
    " SELECT nspname, relname, coalesce(string_agg(format('(SELECT %s(%I) FROM %s)',"
    "  CASE WHEN seqincrement > 0 THEN 'max' ELSE 'min' END, attname, attrelid::regclass)"
    "  || '::numeric' || coalesce(held, ''), ', ') FILTER (WHERE attname IS NOT NULL), 'NULL')"
    " FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid"
    " JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN uses ON sequence = seqrelid"
    " LEFT JOIN pg_attribute ON attrelid = relation AND attnum = number AND (SELECT coalesce("
    "  nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = atttypid)"
    "  = ANY ('{int2,int4,int8,numeric}'::regtype[])"
    " LEFT JOIN seen ON relid = attrelid AND name = attname"
    " WHERE nspname = ANY ($1::text[]) AND has_table_privilege(seqrelid, 'UPDATE') AND NOT EXISTS"
    "  (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = seqrelid"
    "  AND deptype = 'e') GROUP BY 1, 2 ORDER BY 1, 2";

/* Works on values times the step's sign, so that further is always greater. A sequence that
 * cycles has no "past the data". $2 and $3 are the chain's last value and whether it was used. */
#define ADVANCE                                                                         \
    "WITH known AS (SELECT sign(seqincrement::numeric) AS way,"                         \
    "  abs(seqincrement::numeric) AS step, p.*, s.*"                                    \
    "  FROM pg_sequence p, %s s WHERE seqrelid = $1::regclass),"                        \
    " bounds AS (SELECT *, way * last_value + step * is_called::int AS present,"        \
    "  way * $2::numeric + step * $3::boolean::int AS chain,"                           \
    "  greatest(way * seqmin, way * seqmax) AS edge FROM known),"                       \
    " wanted AS (SELECT *, CASE WHEN seqcycle THEN coalesce(chain, present)"            \
    "  ELSE greatest(present, $4::numeric + greatest(way * seqstart, chain,"            \
    "  (SELECT max(way * trunc(used)) + step FROM unnest(ARRAY[%s]::numeric[]) used)))" \
    "  END AS next FROM bounds)"                                                        \
    " SELECT way * CASE WHEN next <= edge OR NOT seqcycle THEN next"                    \
    "  ELSE least(way * seqmin, way * seqmax) END,"                                     \
    "  setval(seqrelid, (way * least(next, edge))::bigint, next > edge) FROM wanted"

static const char *sequence_name(Ddl *ddl, const Sequence *sequence)
{
    return pg_qualified(ddl->pg, pg_space(ddl->pg, sequence->schema), sequence->name);
}

static const char *options_sql(Postgres *pg, const Sequence *s)
{
    bool is_narrow = names_contain(PG_ARGS("smallint", "integer"), s->data_type);

    return pg_format(pg,
                     "AS %s INCREMENT %" PRId64 " MINVALUE %" PRId64 " MAXVALUE %" PRId64
                     " START %" PRId64 " CACHE %" PRId64 " %s",
                     is_narrow ? s->data_type : "bigint", s->increment, s->min_value, s->max_value,
                     s->start, s->cache > 0 ? s->cache : 1, s->cycle ? "CYCLE" : "NO CYCLE");
}

static bool define(Ddl *ddl, const Sequence *sequence, SequencesMode mode, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *name = sequence_name(ddl, sequence);
    bool exists, done;

    if (!pg_relation_exists(pg, name, &exists, err))
        return false;
    if (exists && mode == SEQUENCES_KEPT)
        return true;
    /* RESTART gives it new storage, so that a rollback undoes setval too. */
    if (!ddl_try(ddl,
                 pg_format(pg, "%s SEQUENCE %s %s %s", exists ? "ALTER" : "CREATE", name,
                           options_sql(pg, sequence), exists ? "RESTART" : ""),
                 &done, err))
        return false;
    if (done && sequence->last_value_valid &&
        !ddl_try(ddl,
                 pg_format(pg, "SELECT setval(%s, '%" PRId64 "', %s)", pg_literal(pg, name),
                           sequence->last_value, sequence->is_called ? "true" : "false"),
                 &done, err))
        return false;
    if (!done)
        ddl_warn(ddl, pg_format(pg, "sequence %s", sequence->name), "is not set up", err->message);
    return true;
}

bool pg_sequences_define(Ddl *ddl, Sequences sequences, SequencesMode mode, Error *err)
{
    for (size_t i = 0; i < sequences.count; i++)
        if (*sequences.items[i].name && !define(ddl, &sequences.items[i], mode, err))
            return false;
    return true;
}

bool pg_sequences_release(Ddl *ddl, Sequences sequences, const Table *table, Error *err)
{
    Answer owned;

    if (sequences.count == 0)
        return true;
    if (!session_query(
            &ddl->pg->session,
            "SELECT relname FROM pg_depend JOIN pg_class c ON c.oid = objid AND relkind = 'S'"
            " WHERE classid = 'pg_class'::regclass AND refclassid = classid"
            " AND refobjid = to_regclass($1) AND deptype = 'a'",
            PG_ARGS(ddl_table(ddl, table)), &owned, err))
        return false;
    for (const Sequence *s = sequences.items; s < sequences.items + sequences.count; s++)
        if (names_contain((Names){owned.values, owned.count}, s->name) &&
            !ddl_run(ddl, err, "ALTER SEQUENCE %s OWNED BY NONE", sequence_name(ddl, s)))
            return false;
    return true;
}

bool pg_sequences_attach(Ddl *ddl, const Schema *schema, Sequences sequences, Error *err)
{
    Postgres *pg = ddl->pg;

    for (size_t i = 0; i < sequences.count; i++) {
        const Sequence *s = &sequences.items[i];
        const Table *owner = schema_table(schema, s->schema, s->owner_table);
        bool has_owner = owner && table_column(owner, s->owner_column) >= 0;
        const char *owned_by = has_owner ? pg_format(pg, " OWNED BY %s.%s", ddl_table(ddl, owner),
                                                     pg_name(pg, s->owner_column))
                                         : "";

        if (*s->name && !ddl_optional(ddl, pg_format(pg, "the definition of sequence %s", s->name),
                                      pg_format(pg, "ALTER SEQUENCE %s %s%s", sequence_name(ddl, s),
                                                options_sql(pg, s), owned_by),
                                      err))
            return false;
    }
    return true;
}

/* Three arrays: the table, the column and a value that it once held, for each such value. */
static Names values_seen(Ddl *ddl, Sequences sequences)
{
    Postgres *pg = ddl->pg;
    const char **cells = arena_alloc(&pg->session.scratch, 6 * sequences.count, sizeof *cells);
    const char **arrays = arena_alloc(&pg->session.scratch, 3, sizeof *arrays);
    size_t room = 2 * sequences.count, count = 0;

    for (const Sequence *s = sequences.items; s < sequences.items + sequences.count; s++) {
        for (int end = 0; !*s->name && end < 2; end++, count++) {
            cells[count] = ddl_relation(ddl, s->schema, s->owner_table);
            cells[room + count] = s->owner_column;
            cells[2 * room + count] = pg_format(pg, "%" PRId64, end ? s->last_value : s->min_value);
        }
    }
    for (size_t i = 0; i < 3; i++) {
        Buffer text = {0};

        pg_array_literal((Names){cells + i * room, count}, &text);
        arrays[i] = pg_keep(pg, &text);
    }
    return (Names){arrays, 3};
}

static bool advance(Postgres *pg, const Answer *listed, size_t row, Sequences sequences,
                    int64_t margin, Answer *next, Error *err)
{
    const char *space = answer_at(listed, row, AT_SPACE), *name = answer_at(listed, row, AT_NAME);
    const char *quoted = pg_qualified(pg, space, name), *last = NULL, *used = NULL;

    for (size_t i = 0; i < sequences.count; i++) {
        const Sequence *s = &sequences.items[i];

        if (s->last_value_valid && text_equal(s->name, name) &&
            text_equal(pg_space(pg, s->schema), space)) {
            last = pg_format(pg, "%" PRId64, s->last_value);
            used = s->is_called ? "t" : "f";
        }
    }
    return session_query(
               &pg->session, pg_format(pg, ADVANCE, quoted, answer_at(listed, row, AT_FURTHEST)),
               PG_ARGS(quoted, last, used, pg_format(pg, "%" PRId64, margin)), next, err) ||
           WRAP(err, "sequence %s", name);
}

bool pg_sequences_advance(Ddl *ddl, const Schema *schema, Sequences sequences, int64_t margin,
                          Arena *arena, SequenceMoves *out, Error *err)
{
    Postgres *pg = ddl->pg;
    Names seen = values_seen(ddl, sequences);
    Answer listed, next;

    if (!session_query(&pg->session, list_sequences,
                       PG_ARGS(ddl_spaces(ddl, schema, sequences), seen.items[0], seen.items[1],
                               seen.items[2]),
                       &listed, err))
        return false;
    SequenceMove *moves = arena_alloc(arena, listed.count, sizeof *moves);
    for (size_t row = 0; row < listed.count; row++) {
        if (!advance(pg, &listed, row, sequences, margin, &next, err))
            return false;
        moves[row] = (SequenceMove){.name = arena_strdup(arena, answer_at(&listed, row, AT_NAME)),
                                    .next = arena_strdup(arena, answer_at(&next, 0, 0))};
    }
    *out = (SequenceMoves){moves, listed.count};
    return true;
}
