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
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/triggers.h"
#include "replay/target/mysql/views.h"
#include "replay/target/traits.h"

enum { FIRST_WITH_CHECK_LEVEL = 100510 }; /* MariaDB 10.5.10 */

/* A column as the catalog has it. The operator may have declared more than a chain can say, such as
 * YEAR, ZEROFILL or INVISIBLE, and MODIFY COLUMN forgets whatever it does not repeat. */
typedef struct {
    const char *name, *type, *collation;
    const char *check; /* MariaDB's check within the column's definition, or empty */
    bool not_null, invisible;
    bool drops_check;
    bool is_placed; /* the ALTER TABLE has been through it, in the order of the new table */
} StoredColumn;

typedef struct {
    Mydb *db;
    const Table *from, *to;
    MydbLayout old, new;
    Arena arena;
    StoredColumn *columns; /* in their stored order */
    size_t column_count;
    Names indexes, checks; /* as stored */
    bool has_rows;
    Buffer changes;
    Fault *fault;
} Change;

static StoredColumn *stored_column(const Change *change, const char *name)
{
    for (size_t i = 0; i < change->column_count; i++)
        if (text_equal(change->columns[i].name, name))
            return &change->columns[i];
    return NULL;
}

static bool read_catalog(Change *change, Error *err)
{
    enum { NAME, TYPE, COLLATION, NULLABLE, EXTRA, WIDTH };
    const char *name = change->to->name;
    Arena *arena = &change->arena;
    Mydb *db = change->db;
    Names rows, inline_checks = {0}, any;

    if (!mydb_query(db, arena, &rows, err,
                    "SELECT column_name, column_type, collation_name, is_nullable, extra"
                    " FROM information_schema.columns" MYDB_THIS_TABLE " ORDER BY ordinal_position",
                    name) ||
        !mydb_list_parts(db, name, "index", arena, &change->indexes, err) ||
        !mydb_list_parts(db, name, "check", arena, &change->checks, err) ||
        !mydb_query(db, arena, &any, err, "SELECT 1 FROM %N LIMIT 1", name))
        return false;
    if (db->is_mariadb && db->server_version >= FIRST_WITH_CHECK_LEVEL &&
        !mydb_query(
            db, arena, &inline_checks, err,
            "SELECT constraint_name, check_clause FROM information_schema.check_constraints"
            " WHERE constraint_schema = database() AND table_name = %S AND level = 'Column'",
            name))
        return false;

    change->has_rows = any.count > 0;
    change->columns = arena_alloc(arena, rows.count / WIDTH, sizeof *change->columns);
    for (const char *const *row = rows.items; row < rows.items + rows.count; row += WIDTH)
        change->columns[change->column_count++] =
            (StoredColumn){.name = row[NAME],
                           .type = row[TYPE],
                           .collation = row[COLLATION],
                           .check = "",
                           .not_null = text_equal(row[NULLABLE], "NO"),
                           .invisible = strstr(row[EXTRA], "INVISIBLE") != NULL};
    for (size_t i = 0; i < inline_checks.count; i += 2) {
        StoredColumn *column = stored_column(change, inline_checks.items[i]);
        if (column)
            column->check = inline_checks.items[i + 1];
    }
    return true;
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
        /* A check within a column's definition has the column's name, and goes with that
         * definition. */
        StoredColumn *owner = part->kind == PART_CHECK ? stored_column(change, name) : NULL;
        if (owner && *owner->check)
            owner->drops_check = true;
        else
            mydb_format(clause(change), "DROP %s %N",
                        part->kind == PART_CHECK ? "CONSTRAINT" : "INDEX", name);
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
    if (*change->new.counter_column && !change->new.counter_is_indexed &&
        !names_contain(change->indexes, "tailrace_counter"))
        mydb_format(clause(change), "ADD INDEX tailrace_counter (%N)", change->new.counter_column);
}

/* The FIRST or AFTER that puts a column in its place; empty if it needs none. Columns are asked for
 * in the order of the new table. Only a MySQL source can put one anywhere but last. */
static const char *position(Change *change, size_t place, StoredColumn *stored)
{
    const StoredColumn *next = NULL;
    Buffer sql = {0};

    for (size_t i = 0; !next && i < change->column_count; i++)
        if (!change->columns[i].is_placed && table_column(change->to, change->columns[i].name) >= 0)
            next = &change->columns[i];
    if (stored)
        stored->is_placed = true;
    if (next == stored || change->to->dialect != DIALECT_MYSQL)
        return "";
    mydb_format(&sql, place ? " AFTER %N" : " FIRST",
                place ? change->to->columns[place - 1].name : "");
    return arena_take(&change->arena, &sql);
}

static bool add_column(Change *change, size_t place, Error *err)
{
    const Column *column = &change->to->columns[place];
    Fill fill = change->new.fills[place].fill;

    /* MySQL would make up a zero or an empty string. */
    if (change->has_rows && fill == FILL_NOTHING && !column->nullable)
        fault_describe(change->fault, FAULT_CONSTRAINT,
                       "the new column %s is NOT NULL and has no default", column->name);
    mydb_format(clause(change), "ADD COLUMN %s%s", change->new.columns.items[place],
                position(change, place, NULL));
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
        return from_number && (!mydb_is_kept_as_text(to) || to->precision < 0 ||
                               (from->precision >= 0 && to->scale >= from->scale));
    return !mydb_is_kept_as_text(to);
}

/* old_place is -1 for a column that an earlier call, or the operator, has already added. */
static bool change_column(Change *change, size_t place, int old_place, StoredColumn *stored,
                          Error *err)
{
    const Column *column = &change->to->columns[place];
    const Column *old = old_place < 0 ? column : &change->from->columns[old_place];
    const MydbLayout *old_layout = old_place < 0 ? &change->new : &change->old;
    size_t at = old_place < 0 ? place : (size_t)old_place;
    const MydbType *type = &change->new.types[place], *old_type = &old_layout->types[at];

    if (*column->generated && (!text_equal(old->generated, column->generated) ||
                               old->generated_stored != column->generated_stored ||
                               old_layout->fills[at].fill != change->new.fills[place].fill)) {
        stored->is_placed = true;
        mydb_format(clause(change), "DROP COLUMN %N", column->name);
        return add_column(change, place, err);
    }
    if (change->has_rows && !converts_exactly(type_base(&old->type), type_base(&column->type)))
        return FAIL(err, ERROR_REFUSED, HINT_RESEED,
                    "table %s: MySQL would not convert the values of %s as the source did",
                    change->to->name, column->name);

    bool keeps_collation = text_equal(type->collation, old_type->collation) ||
                           (type->collation_is_inferred && old_type->collation_is_inferred);
    bool keeps_type = text_equal(type->sql, old_type->sql) && keeps_collation;
    const char *attributes = change->new.attributes.items[place];
    const char *where = position(change, place, stored);
    /* An earlier call, with a tighter schema, may have got as far as NOT NULL. */
    if (keeps_type && text_equal(attributes, old_layout->attributes.items[at]) && !*where &&
        !stored->drops_check && !(column->nullable && stored->not_null))
        return true;

    /* The catalog cannot spell every label, so those come from the chain. */
    bool has_labels = type_base(&column->type)->labels.count > 0;
    mydb_format(clause(change), "MODIFY COLUMN %N ", column->name);
    if (keeps_type && !has_labels)
        mydb_type_sql(stored->type, stored->collation, &change->changes);
    else
        mydb_type_sql(type->sql,
                      has_labels && keeps_collation && (keeps_type || type->collation_is_inferred)
                          ? stored->collation
                          : type->collation,
                      &change->changes);
    mydb_format(&change->changes, "%s%s", attributes, stored->invisible ? " INVISIBLE" : "");
    /* The type JSON brings its check with it, and takes it away again. */
    if (*stored->check && !stored->drops_check &&
        (keeps_type || (old->type.kind != TYPE_JSON && column->type.kind != TYPE_JSON)))
        mydb_format(&change->changes, " CHECK (%s)", stored->check);
    buffer_puts(&change->changes, where);
    return true;
}

static bool change_columns(Change *change, Error *err)
{
    for (size_t i = 0; i < change->from->column_count; i++) {
        const char *name = change->from->columns[i].name;

        if (table_column(change->to, name) < 0 && stored_column(change, name))
            mydb_format(clause(change), "DROP COLUMN %N", name);
    }
    for (size_t i = 0; i < change->to->column_count; i++) {
        const char *name = change->to->columns[i].name;
        StoredColumn *stored = stored_column(change, name);

        if (stored ? !change_column(change, i, table_column(change->from, name), stored, err)
                   : !add_column(change, i, err))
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

        if (old_place < 0 || type->kind != TYPE_DECIMAL || !mydb_is_kept_as_text(type) ||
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
    if (change->to->dialect == DIALECT_MYSQL && change->from->comment &&
        !text_equal(change->from->comment, change->to->comment))
        mydb_format(clause(change), "COMMENT %S", change->to->comment);
    if (mydb_alter(change->db, change->to, change->to->name, buffer_text(&change->changes), added,
                   count, change->fault, err))
        return change->fault->kind || pad_decimals(change, err);
    /* This is how MariaDB reports a NULL in a column that becomes NOT NULL. */
    if (change->db->last_error != WARN_DATA_TRUNCATED)
        return false;
    fault_describe(change->fault, FAULT_CONSTRAINT, "%s", change->db->last_message);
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

/* diff_same_table passes over the order of columns, and over comments. */
static bool is_unchanged(const Table *from, const Table *to)
{
    if (!from || !to || !diff_same_table(from, to))
        return false;
    for (size_t i = 0; to->dialect == DIALECT_MYSQL && i < to->column_count; i++)
        if (!text_equal(from->columns[i].name, to->columns[i].name) ||
            !text_equal(from->columns[i].comment, to->columns[i].comment))
            return false;
    return to->dialect != DIALECT_MYSQL || text_equal(from->comment, to->comment);
}

bool mydb_migrate_empty(Mydb *db, const char *name, const Table *from, const Table *to, Error *err)
{
    Table old = *from, new = *to;

    old.name = new.name = name;
    return is_unchanged(from, to) || migrate_table(db, &old, &new, true, &(Fault){0}, err);
}

/* A prepared or a restored target has the chain's foreign keys. Those of a table that changes, and
 * those that point at one, would stand in the way of ALTER TABLE; finish adds them again. */
static bool drop_foreign_keys(Mydb *db, const Schema *from, const Schema *to, Arena *arena,
                              Error *err)
{
    enum { TABLE, KEY, WIDTH };
    Names rows;

    if (!mydb_query(
            db, arena, &rows, err,
            "SELECT table_name, constraint_name FROM information_schema.referential_constraints"
            " WHERE constraint_schema = database()"))
        return false;
    for (const Table *table = from->tables; rows.count && table < from->tables + from->table_count;
         table++)
        for (size_t k = 0; k < table->foreign_key_count; k++) {
            const Table *parent = foreign_key_parent(from, table, &table->foreign_keys[k]);

            if (is_unchanged(table, schema_table(to, table->schema, table->name)) &&
                (!parent || is_unchanged(parent, schema_table(to, parent->schema, parent->name))))
                continue;
            for (const char *const *row = rows.items; row < rows.items + rows.count; row += WIDTH)
                if (mydb_table_is_among(db, (Names){&row[TABLE], 1}, table->name) &&
                    mydb_find_name((Names){&row[KEY], 1}, table->foreign_keys[k].name) &&
                    !mydb_ddl(db, table->name, err, "ALTER TABLE %N DROP FOREIGN KEY %N",
                              table->name, row[KEY]))
                    return false;
        }
    return true;
}

static bool migrate_all(Mydb *db, const Schema *from, const Schema *to, Fault *fault, Error *err)
{
    Arena arena = {0};
    Names existing;
    bool ok = mydb_check_names(db, to, err) && drop_foreign_keys(db, from, to, &arena, err) &&
              mydb_drop_views(db, from, to, err) &&
              mydb_list_tables(db, "BASE TABLE", &arena, &existing, err);

    for (size_t i = 0; ok && i < from->table_count; i++) {
        const char *name = from->tables[i].name;

        if (!schema_table(to, from->tables[i].schema, name) &&
            mydb_table_is_among(db, existing, name))
            ok = mydb_forget_triggers(db, name, err) &&
                 mydb_ddl(db, name, err, "DROP TABLE IF EXISTS %N", name);
    }
    ok = ok && mydb_list_tables(db, "BASE TABLE", &arena, &existing, err);
    for (size_t i = 0; ok && !fault->kind && i < to->table_count; i++) {
        const Table *table = &to->tables[i];
        const Table *former = schema_table(from, table->schema, table->name);

        if (!is_unchanged(former, table))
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
