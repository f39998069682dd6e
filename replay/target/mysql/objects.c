#include "replay/target/mysql/objects.h"

#include <inttypes.h>
#include <strings.h>

#include "base/random.h"
#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/notes.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

/* A distinct name is the start of the wanted one, then ~ and six hexadecimal digits. */
enum { TAIL_SIZE = 7, STEM_LIMIT = MYDB_NAME_LIMIT - TAIL_SIZE };

bool mydb_create_table(Mydb *db, const Table *table, const MydbLayout *layout, const char *kind,
                       const char *name, Error *err)
{
    Buffer body = {0};

    for (size_t i = 0; i < layout->columns.count; i++)
        mydb_format(&body, "%s%s", i ? ", " : "", layout->columns.items[i]);
    /* PostgreSQL allows a table with no columns, and MySQL does not. */
    if (layout->columns.count == 0)
        buffer_puts(&body, "tailrace_none INT");
    if (*layout->primary_key)
        mydb_format(&body, ", PRIMARY KEY %s", layout->primary_key);
    if (*layout->counter_column)
        mydb_format(&body, ", INDEX tailrace_counter (%N)", layout->counter_column);
    bool ok = mydb_allow_multi_statements(db, false, err) &&
              mydb_run(db, err, "CREATE %s TABLE %N (%s) ENGINE = InnoDB %s %s", kind, name,
                       buffer_text(&body), db->row_format, layout->options);
    buffer_free(&body);
    return ok || WRAP(err, "table %s", table->name);
}

const char *mydb_distinct_name(const char *name, Arena *arena)
{
    Random random = random_from_system();

    return arena_printf(arena, "%.*s~%06" PRIx64, (int)utf8_offset(slice_of(name), STEM_LIMIT),
                        name, random_below(&random, 1U << 24));
}

const char *mydb_find_name(Names stored, const char *name)
{
    size_t stem = utf8_offset(slice_of(name), STEM_LIMIT);

    for (size_t i = 0; i < stored.count; i++) {
        const char *item = stored.items[i];

        if (strcasecmp(item, name) == 0 ||
            (strlen(item) == stem + TAIL_SIZE && item[stem] == '~' && !strncmp(item, name, stem)))
            return item;
    }
    return NULL;
}

static bool try_alter(Mydb *db, const Table *table, const char *name, const char *changes,
                      const MydbPart *parts, size_t count, bool with_tails, Fault *fault,
                      Error *err)
{
    Arena arena = {0};
    Buffer clauses = {0};

    buffer_puts(&clauses, changes);
    for (size_t i = 0; i < count; i++) {
        const char *part = parts[i].name;

        if (parts[i].kind == PART_CHECK && (with_tails || strlen(part) > MYDB_NAME_LIMIT))
            part = mydb_distinct_name(part, &arena);
        mydb_format(&clauses, "%sADD %s %N %s", clauses.size ? ", " : "", parts[i].head, part,
                    parts[i].body);
    }
    bool ok = clauses.size == 0;
    /* Nobody reads a table that a seed still keeps under another name. */
    if (!ok && text_equal(name, table->name))
        ok = mydb_ddl(db, name, err, "ALTER TABLE %N %s", name, clauses.data);
    else if (!ok)
        ok = mydb_allow_multi_statements(db, false, err) &&
             mydb_run(db, err, "ALTER TABLE %N %s", name, clauses.data);
    ok = ok || mydb_fault(db, fault);
    buffer_free(&clauses);
    arena_free(&arena);
    return ok;
}

/* MySQL wants a check's name to be the only one in the database, which in a reseed it is not. */
static bool alter_at_once(Mydb *db, const Table *table, const char *name, const char *changes,
                          const MydbPart *parts, size_t count, Fault *fault, Error *err)
{
    enum { MYSQL_CHECK_NAME_TAKEN = 3822 };

    return try_alter(db, table, name, changes, parts, count, false, fault, err) ||
           (db->last_error == MYSQL_CHECK_NAME_TAKEN &&
            try_alter(db, table, name, changes, parts, count, true, fault, err));
}

bool mydb_alter(Mydb *db, const Table *table, const char *name, const char *changes,
                const MydbPart *parts, size_t count, Fault *fault, Error *err)
{
    if (alter_at_once(db, table, name, changes, parts, count, fault, err))
        return true;
    /* To find the parts that the server does not take: the changes alone, then each part. */
    if (err->kind != ERROR_REFUSED || count == 0 ||
        !alter_at_once(db, table, name, changes, NULL, 0, fault, err))
        return WRAP(err, "table %s", table->name);
    for (size_t i = 0; i < count && !fault->kind; i++) {
        if (alter_at_once(db, table, name, "", &parts[i], 1, fault, err))
            continue;
        if (err->kind != ERROR_REFUSED ||
            !mydb_note_refusal(db, mydb_part_kind(&parts[i]), table, parts[i].name, err))
            return WRAP(err, "table %s", table->name);
    }
    return true;
}

bool mydb_missing_parts(Mydb *db, const Table *table, const MydbLayout *layout, Arena *arena,
                        MydbPart **out, size_t *count, Error *err)
{
    Names stored = {0};

    *out = arena_alloc(arena, layout->part_count, sizeof **out);
    *count = 0;
    for (size_t i = 0; i < layout->part_count; i++) {
        const MydbPart *part = &layout->parts[i];

        if ((i == 0 || part[-1].kind != part->kind) &&
            !mydb_list_parts(db, table->name, mydb_part_kind(part), arena, &stored, err))
            return false;
        if (!part->is_ours && !mydb_find_name(stored, part->name))
            (*out)[(*count)++] = *part;
    }
    return true;
}

bool mydb_drop_leftovers(Mydb *db, const char *prefix, Error *err)
{
    Arena arena = {0};
    Names rows;
    bool ok = mydb_query(db, &arena, &rows, err,
                         "SELECT table_name, if(table_type = 'VIEW', 'VIEW', 'TABLE')"
                         " FROM information_schema.tables"
                         " WHERE table_schema = database() AND table_name LIKE concat(%S, %S)",
                         prefix, "%");

    for (size_t i = 0; ok && i < rows.count; i += 2)
        if (text_starts_with(rows.items[i], prefix))
            ok = mydb_ddl(db, rows.items[i], err, "DROP %s IF EXISTS %N", rows.items[i + 1],
                          rows.items[i]);
    arena_free(&arena);
    return ok;
}
