#include "replay/target/script.h"

#include <ctype.h>

#include "base/text.h"
#include "replay/target/script_values.h"
#include "replay/target/traits.h"

/* The chain does not mark inheritance, but a child has its parent's columns first. */
static bool may_inherit(const Table *child, const Table *parent)
{
    if (child == parent || child->dialect != DIALECT_POSTGRES ||
        child->column_count < parent->column_count)
        return false;
    for (size_t i = 0; i < parent->column_count; i++)
        if (!text_equal(child->columns[i].name, parent->columns[i].name))
            return false;
    return true;
}

ScriptTable script_table(const Schema *schema, const Table *table, ColumnList stored,
                         ColumnList key, Arena *arena)
{
    ScriptTable out = {.table = table, .stored = stored, .key = key};
    Buffer referrers = {0};

    for (const Table *other = schema->tables; other < schema->tables + schema->table_count;
         other++) {
        out.may_have_heirs |= may_inherit(other, table);
        for (size_t i = 0; i < other->foreign_key_count; i++) {
            Referrer referrer = {other, &other->foreign_keys[i]};

            if (text_equal(referrer.key->parent_table, table->name) &&
                foreign_key_parent(schema, other, referrer.key) == table)
                buffer_append(&referrers, &referrer, sizeof referrer);
        }
    }
    out.referrer_count = referrers.size / sizeof(Referrer);
    out.referrers =
        arena_copy(arena, buffer_text(&referrers), out.referrer_count, sizeof(Referrer));
    buffer_free(&referrers);
    return out;
}

void script_begin(Dialect dialect, Buffer *out)
{
    static const char *const openings[] = {
        [DIALECT_POSTGRES] = "BEGIN;\n"
                             "SET LOCAL client_encoding = 'UTF8';\n"
                             "SET LOCAL datestyle = 'ISO';\n"
                             "SET LOCAL intervalstyle = 'postgres';\n"
                             "SET LOCAL timezone = 'UTC';\n"
                             "SET CONSTRAINTS ALL DEFERRED;\n",
        [DIALECT_MYSQL] = "SET NAMES utf8mb4;\n"
                          "SET time_zone = '+00:00';\n"
                          "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO';\n"
                          "BEGIN;\n",
        [DIALECT_SQLITE] = "BEGIN;\nPRAGMA defer_foreign_keys = ON;\n"};

    buffer_puts(out, openings[dialect]);
}

void script_commit(Buffer *out)
{
    buffer_puts(out, "COMMIT;\n");
}

void script_comment(const char *text, Buffer *out)
{
    buffer_puts(out, "-- ");
    text_printable(slice_of(text), out);
    buffer_putc(out, '\n');
}

static void put_own_rows(const ScriptTable *t, Buffer *out)
{
    buffer_puts(out, t->may_have_heirs ? "ONLY " : "");
    script_table_name(t->table, out);
}

static void put_conditions(const Table *table, ColumnList columns, const Cell *row, Comparison how,
                           Buffer *out)
{
    buffer_puts(out, columns.count ? "" : "TRUE");
    for (size_t i = 0; i < columns.count; i++) {
        buffer_puts(out, i ? " AND " : "");
        script_equals(table->dialect, &table->columns[columns.places[i]], row[columns.places[i]],
                      how, out);
    }
}

/* A WHERE that finds row. For a keyless MySQL table, the statement must end in LIMIT 1. */
static void put_where(const ScriptTable *t, const Cell *row, Buffer *out)
{
    Dialect dialect = t->table->dialect;
    const char *address = dialect == DIALECT_POSTGRES ? "ctid" : "_rowid_";

    buffer_puts(out, " WHERE ");
    if (t->key.count) {
        put_conditions(t->table, t->key, row, COMPARE_AS_KEY, out);
    } else if (dialect == DIALECT_MYSQL) {
        put_conditions(t->table, t->stored, row, COMPARE_EXACTLY, out);
    } else {
        buffer_printf(out, "%s = (SELECT %s FROM ", address, address);
        put_own_rows(t, out);
        buffer_puts(out, " WHERE ");
        put_conditions(t->table, t->stored, row, COMPARE_EXACTLY, out);
        buffer_puts(out, " LIMIT 1)");
    }
}

static void end_statement(const ScriptTable *t, Buffer *out)
{
    buffer_puts(out, !t->key.count && t->table->dialect == DIALECT_MYSQL ? " LIMIT 1;\n" : ";\n");
}

static void put_insert(const ScriptTable *t, const Cell *row, ScriptMode mode, Buffer *out)
{
    const Table *table = t->table;
    bool guarded = mode == SCRIPT_GUARDED && t->key.count, has_identity = false;

    buffer_puts(out, "INSERT INTO ");
    script_table_name(table, out);
    if (t->stored.count == 0) {
        buffer_puts(out, table->dialect == DIALECT_MYSQL ? " VALUES ();\n" : " DEFAULT VALUES;\n");
        return;
    }
    for (size_t i = 0; i < t->stored.count; i++) {
        const Column *column = &table->columns[t->stored.places[i]];

        buffer_puts(out, i ? ", " : " (");
        script_name(table->dialect, column->name, out);
        has_identity |= column->type.auto_increment;
    }
    /* The chain does not say whether an identity is GENERATED ALWAYS. */
    buffer_puts(out, has_identity && table->dialect == DIALECT_POSTGRES
                         ? ") OVERRIDING SYSTEM VALUE"
                         : ")");
    buffer_puts(out, guarded ? " SELECT " : " VALUES (");
    for (size_t i = 0; i < t->stored.count; i++) {
        size_t place = t->stored.places[i];

        buffer_puts(out, i ? ", " : "");
        script_value(table->dialect, &table->columns[place].type, row[place], out);
    }
    if (guarded) {
        buffer_puts(out, table->dialect == DIALECT_MYSQL ? " FROM DUAL" : "");
        buffer_puts(out, " WHERE NOT EXISTS (SELECT 1 FROM ");
        put_own_rows(t, out);
        put_where(t, row, out);
    }
    buffer_puts(out, ");\n");
}

static void put_update(const ScriptTable *t, const Cell *before, const Cell *after, ScriptMode mode,
                       Buffer *out)
{
    const Table *table = t->table;
    Dialect dialect = table->dialect;
    size_t changed = 0, written = 0, last = 0;

    for (size_t i = 0; i < t->stored.count; i++) {
        if (!cell_equal(before[t->stored.places[i]], after[t->stored.places[i]])) {
            last = t->stored.places[i];
            changed++;
        }
    }
    if (changed == 0)
        return;

    /* The WHERE of a keyless row already names every value. One column is guarded there too, which
     * reads best; several are each guarded on their own. */
    bool guarded = mode == SCRIPT_GUARDED && t->key.count;
    buffer_puts(out, "UPDATE ");
    put_own_rows(t, out);
    for (size_t i = 0; i < t->stored.count; i++) {
        size_t place = t->stored.places[i];
        const Column *column = &table->columns[place];
        bool keeps = cell_equal(before[place], after[place]);

        /* MySQL moves such a column to the present unless the statement sets it. */
        if (keeps && !column->on_update_now)
            continue;
        buffer_puts(out, written++ ? ", " : " SET ");
        script_name(dialect, column->name, out);
        buffer_puts(out, " = ");
        if (keeps) {
            script_name(dialect, column->name, out);
        } else if (guarded && changed > 1 && column_list_find(t->key, place) < 0) {
            buffer_puts(out, "CASE WHEN ");
            script_equals(dialect, column, before[place], COMPARE_EXACTLY, out);
            buffer_puts(out, " THEN ");
            script_value(dialect, &column->type, after[place], out);
            buffer_puts(out, " ELSE ");
            script_name(dialect, column->name, out);
            buffer_puts(out, dialect == DIALECT_MYSQL && column->type.kind == TYPE_BIT ? " + 0 END"
                                                                                       : " END");
        } else {
            script_value(dialect, &column->type, after[place], out);
        }
    }
    put_where(t, before, out);
    if (guarded && changed == 1 && column_list_find(t->key, last) < 0) {
        buffer_puts(out, " AND ");
        script_equals(dialect, &table->columns[last], before[last], COMPARE_EXACTLY, out);
    }
    end_statement(t, out);
}

/* Deleting a row would cascade to the children that it has gained since, or fail on them. */
static void put_childless(const ScriptTable *t, Referrer referrer, const Cell *row, Buffer *out)
{
    const ForeignKey *key = referrer.key;
    Dialect dialect = t->table->dialect;
    /* MySQL reads the table that it deletes from only through a derived table. */
    bool is_own = referrer.child == t->table, derived = is_own && dialect == DIALECT_MYSQL;
    size_t start = out->size;

    buffer_puts(out, " AND NOT EXISTS (SELECT 1 FROM ");
    buffer_puts(out, derived ? "(SELECT 1 FROM " : "");
    script_table_name(referrer.child, out);
    for (size_t i = 0; i < key->columns.count; i++) {
        int from = table_column(referrer.child, key->columns.items[i]);
        int to = i < key->parent_columns.count
                     ? table_column(t->table, key->parent_columns.items[i])
                     : -1;

        if (from < 0 || to < 0 || row[to].state != CELL_SET) {
            buffer_truncate(out, start);
            return;
        }
        buffer_puts(out, i ? " AND " : " WHERE ");
        script_equals(dialect, &referrer.child->columns[from], row[to], COMPARE_AS_KEY, out);
    }
    if (is_own && t->key.count) {
        buffer_puts(out, " AND NOT (");
        put_conditions(t->table, t->key, row, COMPARE_AS_KEY, out);
        buffer_putc(out, ')');
    }
    buffer_puts(out, derived ? " LIMIT 1) AS children)" : ")");
}

static void put_delete(const ScriptTable *t, const Cell *row, ScriptMode mode, Buffer *out)
{
    buffer_puts(out, "DELETE FROM ");
    put_own_rows(t, out);
    put_where(t, row, out);
    for (size_t i = 0; mode == SCRIPT_GUARDED && t->key.count && i < t->stored.count; i++) {
        size_t place = t->stored.places[i];

        if (column_list_find(t->key, place) >= 0)
            continue;
        buffer_puts(out, " AND ");
        script_equals(t->table->dialect, &t->table->columns[place], row[place], COMPARE_EXACTLY,
                      out);
    }
    for (size_t i = 0; mode == SCRIPT_GUARDED && i < t->referrer_count; i++)
        put_childless(t, t->referrers[i], row, out);
    end_statement(t, out);
}

void script_change(const ScriptTable *table, const Cell *before, const Cell *after, ScriptMode mode,
                   Buffer *out)
{
    if (before && after)
        put_update(table, before, after, mode, out);
    else if (before)
        put_delete(table, before, mode, out);
    else
        put_insert(table, after, mode, out);
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool script_mentions(const char *expression, const char *column)
{
    size_t size = strlen(column);

    for (const char *at = expression; size && (at = strstr(at, column)); at++)
        if ((at == expression || !is_in_word(at[-1])) && !is_in_word(at[size]))
            return true;
    return false;
}

/* Takes one condition on one column, as PostgreSQL prints it but without parentheses, casts and
 * double quotes. */
static bool condition_is_false(const char *condition, const char *column, Cell cell)
{
    bool negated = text_starts_with(condition, "NOT ");
    const char *rest = condition + (negated ? strlen("NOT ") : 0);

    if (!text_starts_with(rest, column))
        return false;
    rest += strlen(column);
    if (!*rest)
        return cell.state == CELL_NULL || slice_is(cell_slice(cell), negated ? "t" : "f");
    if (negated)
        return false;
    if (text_equal(rest, " IS NULL") || text_equal(rest, " IS NOT NULL"))
        return (cell.state == CELL_NULL) != text_equal(rest, " IS NULL");
    if (text_equal(rest, " = true") || text_equal(rest, " IS TRUE"))
        return !slice_is(cell_slice(cell), "t");
    if (text_equal(rest, " = false") || text_equal(rest, " IS FALSE"))
        return !slice_is(cell_slice(cell), "f");
    if (!text_starts_with(rest, " = '"))
        return false;
    rest += strlen(" = '");
    size_t size = strcspn(rest, "'");
    return text_equal(rest + size, "'") &&
           !slice_equal(slice_unpadded(cell_slice(cell)), (Slice){rest, size});
}

/* Nearly every partial unique index is on a flag, a status or a date of deletion, or on several of
 * them joined by AND. Anything else is left undecided. */
bool script_predicate_excludes(const char *predicate, const Table *table, const Cell *row)
{
    Buffer bare = {0};
    bool quoted = false, excludes = false;

    if (strstr(predicate, " OR ") || strstr(predicate, "NOT ("))
        return false;
    for (const char *c = predicate; *c; c++) {
        quoted ^= *c == '\'';
        if (!quoted && text_starts_with(c, "::")) {
            size_t size = strcspn(c, ")=");

            c += size - 1 - (c[size] == '=');
        } else if (!quoted && text_starts_with(c, " AND ")) {
            buffer_putc(&bare, '\0');
            c += strlen(" AND");
        } else if (quoted || !strchr("()\"", *c)) {
            buffer_putc(&bare, *c);
        }
    }
    for (size_t at = 0; at < bare.size; at += strlen(bare.data + at) + 1)
        for (size_t i = 0; i < table->column_count; i++)
            excludes |= row[i].state != CELL_ABSENT &&
                        condition_is_false(bare.data + at, table->columns[i].name, row[i]);
    buffer_free(&bare);
    return excludes;
}
