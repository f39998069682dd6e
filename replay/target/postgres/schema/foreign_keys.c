#include "replay/target/common/sql.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/traits.h"

const char *pg_foreign_key_name(Ddl *ddl, const ForeignKey *key)
{
    if (*key->name)
        return ddl_fit_name(ddl, key->name);
    return ddl_hashed_name(
        ddl, pg_format(ddl->pg, "%s %s", key->parent_table, pg_list(ddl->pg, key->columns, '"')));
}

static const char *key_sql(Ddl *ddl, const Table *table, const ForeignKey *key, const Table *parent)
{
    Buffer sql = {0};

    buffer_printf(&sql, "ALTER TABLE %s ADD ", ddl_table(ddl, table));
    sql_foreign_key(key, pg_foreign_key_name(ddl, key), ddl_table(ddl, parent), &sql);
    buffer_printf(&sql, "%s%s", key->deferrable ? " DEFERRABLE" : "",
                  key->initially_deferred ? " INITIALLY DEFERRED" : "");
    return pg_keep(ddl->pg, &sql);
}

/* present gets "t" for each valid key and "f" for the rest, under "table name". */
static bool read_present(Postgres *pg, Map *present, Error *err)
{
    Answer keys;

    if (!session_query(&pg->session,
                       "SELECT nspname, relname, conname, convalidated FROM pg_constraint"
                       " JOIN pg_class c ON c.oid = conrelid"
                       " JOIN pg_namespace n ON n.oid = relnamespace WHERE contype = 'f'",
                       PG_NO_ARGS, &keys, err))
        return false;
    for (size_t row = 0; row < keys.count; row++) {
        const char *table = pg_qualified(pg, answer_at(&keys, row, 0), answer_at(&keys, row, 1));

        map_put(present, slice_of(pg_format(pg, "%s %s", table, answer_at(&keys, row, 2))),
                answer_is_true(&keys, row, 3) ? "t" : "f");
    }
    return true;
}

static bool add_key(Ddl *ddl, const Table *table, const ForeignKey *key, const Table *parent,
                    const Map *present, bool is_prepared, Validity validity, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *what = ddl_what(ddl, table, "foreign key", key->name);
    const char *name = pg_foreign_key_name(ddl, key), *quoted = ddl_table(ddl, table);
    const char *valid = map_get(present, slice_of(pg_format(pg, "%s %s", quoted, name)));
    const char *sql = key_sql(ddl, table, key, parent);
    const char *validate = pg_format(pg, "VALIDATE CONSTRAINT %s", pg_name(pg, name));
    bool done = true;

    /* The operator's own stays as it is: the source may not have validated it either. */
    if (valid && (*valid == 't' || is_prepared))
        return true;
    if (!valid && !ddl_try(ddl, pg_format(pg, "%s NOT VALID", sql), &done, err))
        return false;
    /* Before PostgreSQL 18, a partitioned table takes a key only by checking all of its rows. */
    if (!done && session_failed_with(&pg->session, SQLSTATE_WRONG_OBJECT_TYPE))
        return validity == KEYS_NOT_VALID || ddl_optional(ddl, what, sql, err);
    if (!done) {
        ddl_warn(ddl, what, "is left out", err->message);
        return true;
    }
    if (validity == KEYS_NOT_VALID)
        return !is_prepared || ddl->visit || pg_hold(pg, quoted, name, validate, err);
    if (!ddl_try(ddl, pg_format(pg, "ALTER TABLE %s %s", quoted, validate), &done, err))
        return false;
    if (!done)
        ddl_warn(ddl, what, "holds only for new rows", err->message);
    return true;
}

bool pg_foreign_keys_add(Ddl *ddl, const Schema *schema, Validity validity, Error *err)
{
    Map present = {0};
    bool ok = read_present(ddl->pg, &present, err);

    for (size_t t = 0; ok && t < schema->table_count; t++) {
        const Table *table = &schema->tables[t];

        for (size_t i = 0; ok && i < table->foreign_key_count; i++) {
            const ForeignKey *key = &table->foreign_keys[i];
            const Table *parent = foreign_key_parent(schema, table, key);

            ok = !parent ||
                 add_key(ddl, table, key, parent, &present, schema->prepared, validity, err);
        }
    }
    map_free(&present);
    return ok;
}

bool pg_foreign_key_drop(Ddl *ddl, const Table *table, const ForeignKey *key, Error *err)
{
    const char *name = pg_foreign_key_name(ddl, key);

    ddl_note_dropped(ddl, table->name, "constraint", name);
    return ddl_run(ddl, err, "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s", ddl_table(ddl, table),
                   pg_name(ddl->pg, name)) &&
           (!ddl->drops_for_good || pg_held_forget(ddl->pg, ddl_table(ddl, table), name, err));
}
