#include "tools/synth/model/observe.h"

#include "base/text.h"
#include "tools/synth/model/respell.h"

/* How each database is asked about itself. @ stands for a table's name, as a string. */
typedef struct {
    const char *begin;
    const char *tables;
    /* For each column: its name, whether it is NOT NULL, whether it has a default, and SQL that
     * reads it, in which @ stands for the column. */
    const char *columns;
    /* For each index or constraint: unique, index, check or foreign, and then its columns. A
     * deferrable key counts as an index, which is all that it is outside PostgreSQL. */
    const char *rules;
} Catalog;

static const Catalog catalogs[] = {
    [SQL_SQLITE] =
        {"BEGIN", "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name",
         "SELECT name, \"notnull\" OR pk, dflt_value IS NOT NULL, '@' FROM pragma_table_xinfo(@)",
         "SELECT 'unique', group_concat(name) FROM (SELECT name FROM pragma_table_xinfo(@)"
         " WHERE pk ORDER BY pk) GROUP BY 1"
         " UNION ALL SELECT iif(\"unique\", 'unique', 'index'), (SELECT group_concat(name) FROM"
         " pragma_index_info(l.name)) FROM pragma_index_list(@) l"
         " WHERE origin <> 'pk' AND name NOT LIKE 'tailrace%'"
         " UNION ALL SELECT 'check', '' FROM sqlite_master WHERE name = @ AND sql GLOB '*CHECK (*'"
         " UNION ALL SELECT 'foreign', group_concat(\"from\") FROM pragma_foreign_key_list(@)"
         " GROUP BY id"},
    [SQL_POSTGRES] =
        {"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
         "SELECT relname FROM pg_class WHERE relkind = 'r'"
         " AND relnamespace = current_schema()::regnamespace ORDER BY 1",
         "SELECT attname, attnotnull::int, (atthasdef AND attgenerated = '')::int, '@'"
         " FROM pg_attribute WHERE attrelid = quote_ident(@)::regclass AND attnum > 0"
         " AND NOT attisdropped ORDER BY attnum",
         "SELECT CASE WHEN indisunique AND indimmediate THEN 'unique' ELSE 'index' END,"
         " (SELECT string_agg(attname, ',' ORDER BY n) FROM unnest(indkey) WITH ORDINALITY k(a, n)"
         " JOIN pg_attribute ON attrelid = indrelid AND attnum = a) FROM pg_index"
         " WHERE indrelid = quote_ident(@)::regclass AND indexrelid::regclass::text !~ '^tailrace'"
         " UNION ALL SELECT CASE contype WHEN 'c' THEN 'check' ELSE 'foreign' END,"
         " (SELECT string_agg(attname, ',') FROM pg_attribute WHERE attrelid = conrelid"
         " AND attnum = ANY (conkey) AND contype = 'f') FROM pg_constraint"
         " WHERE conrelid = quote_ident(@)::regclass AND contype IN ('c', 'f')"},
    [SQL_MYSQL] =
        {"START TRANSACTION WITH CONSISTENT SNAPSHOT",
         "SELECT table_name FROM information_schema.tables WHERE table_schema = database()"
         " AND table_type = 'BASE TABLE' ORDER BY 1",
         "SELECT column_name, is_nullable = 'NO', coalesce(column_default, 'NULL') <> BINARY "
         "'NULL',"
         " CASE WHEN data_type = 'float' THEN 'CAST(@ AS DOUBLE)'"
         " WHEN data_type = 'bit' THEN concat('lpad(bin(@), ', numeric_precision, ', ''0'')')"
         " WHEN data_type RLIKE 'blob|binary' THEN 'concat(''\\x'', lower(hex(@)))' ELSE '@' END"
         " FROM information_schema.columns WHERE table_schema = database() AND table_name = @"
         " ORDER BY ordinal_position",
         "SELECT if(min(non_unique), 'index', 'unique'),"
         " group_concat(column_name ORDER BY seq_in_index) FROM information_schema.statistics"
         " WHERE table_schema = database() AND table_name = @ AND index_name NOT LIKE 'tailrace%'"
         " GROUP BY index_name"
         " UNION ALL SELECT 'check', '' FROM information_schema.table_constraints"
         " WHERE table_schema = database() AND table_name = @ AND constraint_type = 'CHECK'"
         " UNION ALL SELECT 'foreign', group_concat(column_name)"
         " FROM information_schema.key_column_usage WHERE table_schema = database()"
         " AND table_name = @ AND referenced_table_name IS NOT NULL GROUP BY constraint_name"},
};

/* Puts name, in those quotes, for each @ of sql that is outside a string. */
static const char *fill_in(const char *sql, const char *name, char quote, Arena *arena)
{
    Buffer out = {0};
    bool in_string = false;

    for (; *sql; sql++) {
        in_string ^= *sql == '\'';
        if (*sql == '@' && !in_string)
            text_quote(slice_of(name), quote, &out);
        else
            buffer_putc(&out, *sql);
    }
    return arena_take(arena, &out);
}

static json_t *find_named(const json_t *array, const char *member, const char *name)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *its = json_string_value(json_object_get(json_array_get(array, i), member));

        if (its && text_equal(its, name))
            return json_array_get(array, i);
    }
    return NULL;
}

json_t *observation_definition(const Observation *observation, const char *table)
{
    return find_named(json_object_get(observation->schema, "Tables"), "Name", table);
}

static SynthRule read_rule(const char *const *row, Arena *arena)
{
    SynthRule rule = {.kind = RULE_INDEX, .name = ""};
    char *rest = row[1] && *row[1] ? arena_strdup(arena, row[1]) : NULL;

    if (text_equal(row[0], "unique"))
        rule.kind = RULE_UNIQUE;
    else if (text_equal(row[0], "check"))
        rule.kind = RULE_CHECK;
    else if (text_equal(row[0], "foreign"))
        rule.kind = RULE_FOREIGN;
    rule.columns.items = arena_alloc(arena, rest ? strlen(rest) + 1 : 1, sizeof(char *));
    while (rest)
        rule.columns.items[rule.columns.count++] = strsep(&rest, ",");
    return rule;
}

/* Reads what the catalog says of stored into table, and appends the SQL that reads its rows. */
static bool describe(Client *client, const char *stored, SynthTable *table, Arena *arena,
                     Buffer *select, Error *err)
{
    const Catalog *catalog = &catalogs[client_kind(client)];
    Answer columns, rules;

    if (!client_query(client, arena, &columns, err, "%s",
                      fill_in(catalog->columns, stored, '\'', arena)) ||
        !client_query(client, arena, &rules, err, "%s",
                      fill_in(catalog->rules, stored, '\'', arena)))
        return false;
    if (columns.rows == 0)
        return FAIL(err, ERROR_TRANSIENT, NULL, "table %s went while it was being read", stored);
    table->column_count = columns.rows;
    table->columns = arena_alloc(arena, columns.rows, sizeof(SynthColumn));
    for (size_t i = 0; i < columns.rows; i++) {
        const char **row = answer_row(&columns, i);

        table->columns[i] = (SynthColumn){.name = row[0],
                                          .not_null = *row[1] == '1',
                                          .default_literal = *row[2] == '1' ? "" : NULL};
        buffer_printf(select, "%s%s", i ? ", " : "SELECT ", fill_in(row[3], row[0], '"', arena));
    }
    buffer_puts(select, client_kind(client) == SQL_POSTGRES ? " FROM ONLY " : " FROM ");
    text_quote(slice_of(stored), '"', select);
    table->rule_count = rules.rows;
    table->rules = arena_alloc(arena, rules.rows, sizeof(SynthRule));
    for (size_t i = 0; i < rules.rows; i++)
        table->rules[i] = read_rule(answer_row(&rules, i), arena);
    synth_table_sort(table, arena);
    return true;
}

/* Outside PostgreSQL, a parent's own rows are in a table of this ending, behind a view. */
#define OWN_ROWS "__only"

static bool observe_table(Client *client, const char *stored, ObserveDetail detail,
                          Observation *out, Error *err)
{
    SynthTable *table = arena_alloc(&out->arena, 1, sizeof *table);
    size_t ending = text_ends_with(stored, OWN_ROWS) ? strlen(OWN_ROWS) : 0;
    Arena arena = {0};
    Buffer select = {0};
    Answer rows = {0};
    Dump dump = {0};

    table->name = arena_strndup(&out->arena, stored, strlen(stored) - ending);
    bool ok = describe(client, stored, table, &out->arena, &select, err) &&
              client_query(client, &arena, &rows, err, "%s", select.data);
    /* Where DDL commits by itself, a table can be ahead of tailrace_schema. */
    const json_t *definition = observation_definition(out, table->name);
    Fingerprint fingerprint = fingerprint_empty(table);
    fingerprint.untyped = !definition;
    for (size_t i = 0; ok && i < table->column_count; i++) {
        const json_t *column =
            find_named(json_object_get(definition, "Columns"), "name", table->columns[i].name);

        for (size_t row = 0; row < rows.rows; row++)
            answer_row(&rows, row)[i] =
                respell(client_kind(client), json_object_get(column, "type"),
                        answer_row(&rows, row)[i], &arena);
    }
    for (size_t row = 0; ok && row < rows.rows; row++) {
        fingerprint_row(&fingerprint, table, answer_row(&rows, row), 1);
        if (detail != OBSERVE_PRINTS)
            dump_add(&dump, table, answer_row(&rows, row));
    }
    out->moment.tables[out->moment.count++] = fingerprint;
    if (detail == OBSERVE_ROWS) {
        buffer_printf(&out->rows, "-- %s\n", table->name);
        dump_write(&dump, &out->rows);
    }
    if (detail == OBSERVE_HASHES)
        expected_add(out->tables, "", table->name, &dump);
    dump_free(&dump);
    buffer_free(&select);
    arena_free(&arena);
    return ok;
}

static bool is_listed(const Answer *tables, const char *name)
{
    for (size_t i = 0; i < tables->rows; i++)
        if (text_equal(tables->values[i], name))
            return true;
    return false;
}

/* MariaDB's catalog leaves out a table for the moment in which it is altered or renamed, while a
 * query waits for that to end. */
static bool is_being_changed(Client *client, const char *name, Arena *arena)
{
    Error absent;

    return client_query(client, arena, NULL, &absent, "%s",
                        fill_in("SELECT 1 FROM @ LIMIT 1", name, '"', arena));
}

static void read_unproven(const char *state, Observation *out)
{
    json_t *json = json_loads(state, 0, NULL), *list = json_object_get(json, "unproven");
    SynthNames *names = &out->unproven;

    names->items = arena_alloc(&out->arena, json_array_size(list), sizeof(char *));
    for (; names->count < json_array_size(list); names->count++)
        names->items[names->count] = arena_strdup(
            &out->arena,
            json_string_value(json_object_get(json_array_get(list, names->count), "table")));
    json_decref(json);
}

static bool observe_tables(Client *client, ObserveDetail detail, Observation *out, Error *err)
{
    const char *list = catalogs[client_kind(client)].tables;
    Answer tables, cursor;

    if (!client_query(client, &out->arena, &tables, err, "%s", list))
        return false;
    if (!is_listed(&tables, "tailrace_cursor"))
        return true;
    /* Once the cursor has been read, no reseed can swap the tables until this reader is done. */
    if (!client_query(client, &out->arena, &cursor, err,
                      "SELECT link_id, definition, state FROM tailrace_cursor, tailrace_schema") ||
        !client_query(client, &out->arena, &tables, err, "%s", list))
        return false;
    if (cursor.rows == 0 || !cursor.values[0])
        return true;
    out->link_id = cursor.values[0];
    read_unproven(cursor.values[2], out);
    out->schema = json_loads(cursor.values[1], 0, NULL);
    out->moment.tables = arena_alloc(&out->arena, tables.rows, sizeof(Fingerprint));
    for (size_t i = 0; i < tables.rows; i++) {
        const char *name = tables.values[i];

        if (!text_starts_with(name, "tailrace_") && !text_starts_with(name, "sluice_") &&
            !text_starts_with(name, "sqlite_") && !observe_table(client, name, detail, out, err))
            return false;
    }
    const json_t *known = json_object_get(out->schema, "Tables");
    for (size_t i = 0; client_kind(client) == SQL_MYSQL && i < json_array_size(known); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(known, i), "Name"));

        if (!moment_find(out->moment, name) && is_being_changed(client, name, &out->arena))
            return FAIL(err, ERROR_TRANSIENT, NULL, "table %s was being changed", name);
    }
    return true;
}

bool observe(Client *client, ObserveDetail detail, Observation *out, Error *err)
{
    Error ignored;

    *out = (Observation){.tables = json_object()};
    bool ok =
        client_query(client, &out->arena, NULL, err, "%s", catalogs[client_kind(client)].begin) &&
        observe_tables(client, detail, out, err);

    client_query(client, &out->arena, NULL, &ignored, "ROLLBACK");
    return ok;
}

void observation_free(Observation *observation)
{
    arena_free(&observation->arena);
    json_decref(observation->schema);
    json_decref(observation->tables);
    buffer_free(&observation->rows);
    *observation = (Observation){0};
}
