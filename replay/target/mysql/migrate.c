/* From one schema to another, with one ALTER TABLE for each table. Each is written against what the
 * catalog shows, so that it can be run again after a kill. */
#include <mysqld_error.h>

#include "base/stop.h"
#include "base/text.h"
#include "replay/hints.h"
#include "replay/target/common/convert.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/refusals.h"
#include "replay/target/diff.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/views.h"

typedef struct {
    Mydb *db;
    const Table *from, *to;
    MydbLayout old, new;
    Arena arena;
    Names columns, required, indexes, checks; /* as stored; required columns are NOT NULL */
    bool has_rows;
    Buffer changes;
    Fault *fault;
} Change;

static bool read_catalog(Change *change, Error *err)
{
    const char *name = change->to->name;
    Arena *arena = &change->arena;
    Mydb *db = change->db;
    Names any = {0};
    bool ok =
        mydb_query(db, arena, &change->columns, err,
                   "SELECT column_name FROM information_schema.columns" MYDB_THIS_TABLE, name) &&
        mydb_query(db, arena, &change->required, err,
                   "SELECT column_name FROM information_schema.columns" MYDB_THIS_TABLE
                   " AND is_nullable = 'NO'",
                   name) &&
        mydb_query(db, arena, &change->indexes, err,
                   "SELECT index_name FROM information_schema.statistics" MYDB_THIS_TABLE, name) &&
        mydb_list_constraints(db, name, "CHECK", arena, &change->checks, err) &&
        mydb_query(db, arena, &any, err, "SELECT 1 FROM %N LIMIT 1", name);

    change->has_rows = any.count > 0;
    return ok;
}

static Buffer *clause(Change *change)
{
    buffer_puts(&change->changes, change->changes.size ? ", " : "");
    return &change->changes;
}

static bool has_part(const MydbLayout *layout, const MydbPart *part)
{
    for (size_t i = 0; i < layout->part_count; i++) {
        const MydbPart *other = &layout->parts[i];

        if (text_equal(other->name, part->name) && text_equal(other->head, part->head) &&
            text_equal(other->body, part->body))
            return true;
    }
    return false;
}

/* The name under which the part is stored; NULL if it is not. */
static const char *stored_part(const Change *change, const MydbPart *part)
{
    return mydb_find_name(part->kind == PART_CHECK ? change->checks : change->indexes, part->name);
}

/* Drops the parts that go or change, and lists those to add. */
static size_t change_parts(Change *change, MydbPart *added)
{
    const char **dropped = arena_alloc(&change->arena, change->old.part_count, sizeof *dropped);
    size_t drop_count = 0, count = 0;

    for (size_t i = 0; i < change->old.part_count; i++) {
        const MydbPart *part = &change->old.parts[i];
        const char *name = stored_part(change, part);

        if (!name || has_part(&change->new, part))
            continue;
        mydb_format(clause(change), "DROP %s %N", part->kind == PART_CHECK ? "CONSTRAINT" : "INDEX",
                    name);
        dropped[drop_count++] = name;
    }
    for (size_t i = 0; i < change->new.part_count; i++) {
        const MydbPart *part = &change->new.parts[i];
        const char *name = stored_part(change, part);

        if (!has_part(&change->old, part) &&
            (!name || names_contain((Names){dropped, drop_count}, name)))
            added[count++] = *part;
    }
    return count;
}

static void change_keys(Change *change)
{
    if (!text_equal(change->old.primary_key, change->new.primary_key)) {
        if (names_contain(change->indexes, "PRIMARY"))
            buffer_puts(clause(change), "DROP PRIMARY KEY");
        if (*change->new.primary_key)
            mydb_format(clause(change), "ADD PRIMARY KEY %s", change->new.primary_key);
    }
    if (*change->new.lone_counter && !names_contain(change->indexes, "tailrace_counter"))
        mydb_format(clause(change), "ADD INDEX tailrace_counter (%N)", change->new.lone_counter);
}

static bool add_column(Change *change, size_t place, Error *err)
{
    const Column *column = &change->to->columns[place];
    Fill fill = change->new.fills[place].fill;

    /* MySQL would make up a zero or an empty string. */
    if (change->has_rows && fill == FILL_NOTHING && !column->nullable)
        fault_describe(change->fault, FAULT_CONSTRAINT,
                       "the new column %s is NOT NULL and has no default", column->name);
    mydb_format(clause(change), "ADD COLUMN %s", change->new.columns.items[place]);
    return !change->has_rows || (fill != FILL_COMPUTED && fill != FILL_LEFT_OUT) ||
           refuse_fill(change->to, column, err);
}

/* Whether ALTER TABLE gives each value the spelling that the source's conversion did. */
static bool converts_exactly(const Type *from, const Type *to)
{
    bool from_number = from->kind == TYPE_INTEGER || from->kind == TYPE_DECIMAL;
    bool to_text = to->kind == TYPE_CHAR || to->kind == TYPE_VARCHAR || to->kind == TYPE_TEXT;

    /* A BIT would become its number, and not its digits. */
    if (from->kind == TYPE_BIT && mydb_is_bit_field(from) != mydb_is_bit_field(to))
        return false;
    if (!convert_respells(from, to))
        return true;
    if (to_text)
        return from_number || from->kind == TYPE_CHAR || from->kind == TYPE_VARCHAR ||
               from->kind == TYPE_TEXT || from->kind == TYPE_UUID || from->kind == TYPE_DATE;
    if (to->kind == TYPE_DECIMAL)
        return from_number && (!mydb_is_spelled_out(to) || to->precision < 0 ||
                               (from->precision >= 0 && to->scale >= from->scale));
    return !mydb_is_spelled_out(to);
}

static bool change_column(Change *change, size_t place, size_t old_place, Error *err)
{
    const Column *column = &change->to->columns[place], *old = &change->from->columns[old_place];
    const char *definition = change->new.columns.items[place];
    bool regenerated =
        *column->generated && (!text_equal(old->generated, column->generated) ||
                               change->old.fills[old_place].fill != change->new.fills[place].fill);

    if (regenerated) {
        mydb_format(clause(change), "DROP COLUMN %N", column->name);
        return add_column(change, place, err);
    }
    if (change->has_rows && !converts_exactly(type_base(&old->type), type_base(&column->type)))
        return FAIL(err, ERROR_REFUSED, HINT_RESEED,
                    "table %s: MySQL would not convert the values of %s as the source did",
                    change->to->name, column->name);
    /* An earlier call, with a tighter schema, may have got as far as NOT NULL. */
    if (!text_equal(definition, change->old.columns.items[old_place]) ||
        (column->nullable && names_contain(change->required, column->name)))
        mydb_format(clause(change), "MODIFY COLUMN %s", definition);
    return true;
}

static bool change_columns(Change *change, Error *err)
{
    for (size_t i = 0; i < change->from->column_count; i++) {
        const char *name = change->from->columns[i].name;

        if (table_column(change->to, name) < 0 && names_contain(change->columns, name))
            mydb_format(clause(change), "DROP COLUMN %N", name);
    }
    for (size_t i = 0; i < change->to->column_count; i++) {
        const Column *column = &change->to->columns[i];
        int old_place = table_column(change->from, column->name);
        bool ok = true;

        if (!names_contain(change->columns, column->name))
            ok = add_column(change, i, err);
        else if (old_place >= 0)
            ok = change_column(change, i, (size_t)old_place, err);
        else if (column->nullable && names_contain(change->required, column->name))
            mydb_format(clause(change), "MODIFY COLUMN %s", change->new.columns.items[i]);
        if (!ok)
            return false;
    }
    return true;
}

/* A decimal that is held as text gets the zeros of its larger scale. */
static bool pad_decimals(Change *change, Error *err)
{
    for (size_t i = 0; i < change->to->column_count; i++) {
        const char *name = change->to->columns[i].name;
        const Type *type = type_base(&change->to->columns[i].type);
        int old_place = table_column(change->from, name);

        if (old_place < 0 || type->kind != TYPE_DECIMAL || !mydb_is_spelled_out(type) ||
            type->scale <= 0 || !convert_respells(&change->from->columns[old_place].type, type))
            continue;
        const char *scale = arena_printf(&change->arena, "%d", type->scale);
        if (!mydb_run(change->db, err,
                      "UPDATE %N SET %N = concat(substring_index(%N, '.', 1), '.',"
                      " rpad(substr(%N, locate('.', concat(%N, '.')) + 1), %s, '0'))"
                      " WHERE %N <> 'NaN'",
                      change->to->name, name, name, name, name, scale, name))
            return false;
    }
    return true;
}

static bool alter_table(Change *change, Error *err)
{
    MydbPart *added = arena_alloc(&change->arena, change->new.part_count, sizeof *added);
    size_t count = change_parts(change, added);

    if (!change_columns(change, err))
        return false;
    if (change->fault->kind)
        return true;
    change_keys(change);
    if (mydb_alter(change->db, change->to, change->to->name, buffer_text(&change->changes), added,
                   count, change->fault, err))
        return change->fault->kind || pad_decimals(change, err);
    /* This is how MariaDB reports a NULL in a column that becomes NOT NULL. */
    if (change->db->last_error != WARN_DATA_TRUNCATED)
        return false;
    fault_describe(change->fault, FAULT_CONSTRAINT, "%s", mysql_error(change->db->handle));
    return true;
}

/* A table that from lacks may be there all the same: made by hand, or before a kill. */
static bool migrate_table(Mydb *db, const Table *from, const Table *to, bool exists, Fault *fault,
                          Error *err)
{
    Change change = {.db = db, .from = from ? from : &(Table){0}, .to = to, .fault = fault};
    bool ok = stop_check(err) && mydb_layout(db, to, &change.arena, &change.new, err) &&
              (!from || mydb_layout(db, from, &change.arena, &change.old, err)) &&
              (exists || mydb_create_table(db, to, &change.new, "", to->name, err)) &&
              read_catalog(&change, err);

    if (ok && (!from || !exists)) {
        change.old.primary_key =
            names_contain(change.indexes, "PRIMARY") ? change.new.primary_key : "";
        change.old.part_count = 0;
    }
    ok = ok && alter_table(&change, err);
    if (ok && !fault->kind)
        notes_log(change.new.notes, &change.old.notes);
    buffer_free(&change.changes);
    arena_free(&change.arena);
    return ok;
}

static bool migrate_all(Mydb *db, const Schema *from, const Schema *to, Fault *fault, Error *err)
{
    Arena arena = {0};
    Names existing;
    bool ok = mydb_check_names(to, err) && mydb_drop_foreign_keys(db, from, err) &&
              mydb_drop_views(db, from, to, err);

    for (size_t i = 0; ok && i < from->table_count; i++)
        if (!schema_table(to, from->tables[i].schema, from->tables[i].name))
            ok = mydb_run(db, err, "DROP TABLE IF EXISTS %N", from->tables[i].name);
    ok = ok && mydb_list_tables(db, "BASE TABLE", &arena, &existing, err);
    for (size_t i = 0; ok && !fault->kind && i < to->table_count; i++) {
        const Table *table = &to->tables[i];
        const Table *former = schema_table(from, table->schema, table->name);

        if (!former || !diff_same_table(former, table))
            ok = migrate_table(db, former, table, mydb_table_is_among(db, existing, table->name),
                               fault, err);
        fault->set = fault->kind ? i : 0;
    }
    arena_free(&arena);
    return ok && (fault->kind || mydb_create_views(db, to, from, err));
}

bool mydb_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                  Fault *fault, Error *err)
{
    Mydb *db = mydb_of(target);

    (void)sequences;
    *fault = (Fault){0};
    return mydb_check_not_lost(db, err) && migrate_all(db, from, to, fault, err) &&
           mydb_resume(db, err);
}
