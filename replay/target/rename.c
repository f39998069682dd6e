#include "replay/target/rename.h"

#include <ctype.h>

#include "base/text.h"

static Rename copy_of(const Rename *rename, Arena *arena)
{
    return (Rename){.kind = rename->kind,
                    .schema = arena_strdup(arena, rename->schema),
                    .table = arena_strdup(arena, rename->table),
                    .column = arena_strdup(arena, rename->column),
                    .from = arena_strdup(arena, rename->from),
                    .to = arena_strdup(arena, rename->to)};
}

Renames renames_with(Renames renames, Rename rename, Arena *arena)
{
    Rename *items = arena_alloc(arena, renames.count + 1, sizeof *items);

    for (size_t i = 0; i < renames.count; i++)
        items[i] = renames.items[i];
    items[renames.count] = copy_of(&rename, arena);
    return (Renames){items, renames.count + 1};
}

Renames renames_copy(Renames renames, Arena *arena)
{
    Rename *items = arena_alloc(arena, renames.count, sizeof *items);

    for (size_t i = 0; i < renames.count; i++)
        items[i] = copy_of(&renames.items[i], arena);
    return (Renames){items, renames.count};
}

static const char *in_name(const char *name, const Rename *rename)
{
    return text_equal(name, rename->from) ? rename->to : name;
}

static Names in_names(Names names, const Rename *rename, Arena *arena)
{
    const char **items = arena_alloc(arena, names.count, sizeof *items);

    for (size_t i = 0; i < names.count; i++)
        items[i] = in_name(names.items[i], rename);
    return (Names){items, names.count};
}

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80);
}

/* The length of the word, the quoted text or the single character that opens text. */
static size_t token_length(const char *text)
{
    size_t length = 1;

    if (*text == '\'' || *text == '"') {
        while (text[length] && (text[length] != *text || text[length + 1] == *text))
            length += text[length] == *text ? 2 : 1;
        return length + (text[length] != '\0');
    }
    while (is_word_byte(*text) && is_word_byte(text[length]))
        length++;
    return length;
}

/* As the source prints it: a label as a string, and a name in quotes only if it needs them. The
 * writer takes the backticks out of MySQL's expressions. */
static void spell(const char *name, RenameKind kind, Dialect dialect, Buffer *out)
{
    bool plain = !isdigit((unsigned char)*name) &&
                 !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];

    if (kind == RENAME_LABEL)
        text_quote(slice_of(name), '\'', out);
    else if (plain || dialect == DIALECT_MYSQL)
        buffer_puts(out, name);
    else
        text_quote(slice_of(name), '"', out);
}

const char *rename_in_expression(const char *expr, const Rename *rename, Dialect dialect,
                                 Arena *arena)
{
    Buffer plain = {0}, quoted = {0}, out = {0};

    if (!*expr)
        return expr;
    spell(rename->from, rename->kind, dialect, &plain);
    text_quote(slice_of(rename->from), '"', &quoted);
    for (const char *at = expr; *at;) {
        Slice token = {at, token_length(at)};
        bool is_type = at - expr >= 2 && at[-1] == ':' && at[-2] == ':';
        bool is_it = slice_equal(token, buffer_slice(&plain)) ||
                     (rename->kind == RENAME_COLUMN && slice_equal(token, buffer_slice(&quoted)));

        at += token.size;
        if (is_it && !is_type && *at != '(')
            spell(rename->to, rename->kind, dialect, &out);
        else
            buffer_append(&out, token.data, token.size);
    }
    buffer_free(&plain);
    buffer_free(&quoted);
    return arena_take(arena, &out);
}

/* A label is renamed only in expressions that mention its column, since the same string may be
 * another column's value. */
static const char *in_rule(const char *expr, const Rename *rename, Dialect dialect, Arena *arena)
{
    if (rename->kind == RENAME_LABEL && !strstr(expr, rename->column))
        return expr;
    return rename_in_expression(expr, rename, dialect, arena);
}

static const Index *in_indexes(const Index *indexes, size_t count, const Rename *rename,
                               Dialect dialect, Arena *arena)
{
    Index *result = arena_copy(arena, indexes, count, sizeof *result);

    for (Index *index = result; index < result + count; index++) {
        IndexPart *parts = arena_copy(arena, index->parts, index->part_count, sizeof *parts);

        for (IndexPart *part = parts; part < parts + index->part_count; part++) {
            if (rename->kind == RENAME_COLUMN)
                part->column = in_name(part->column, rename);
            part->expr = in_rule(part->expr, rename, dialect, arena);
        }
        index->parts = parts;
        if (rename->kind == RENAME_COLUMN)
            index->include = in_names(index->include, rename, arena);
        index->predicate = in_rule(index->predicate, rename, dialect, arena);
    }
    return result;
}

static const Check *in_checks(const Check *checks, size_t count, const Rename *rename,
                              Dialect dialect, Arena *arena)
{
    Check *result = arena_copy(arena, checks, count, sizeof *result);

    for (size_t i = 0; i < count; i++)
        result[i].expr = in_rule(checks[i].expr, rename, dialect, arena);
    return result;
}

static void relabel(Column *column, const Rename *rename, Dialect dialect, Arena *arena)
{
    Type *type = &column->type;

    while (type->element) {
        Type *inner = arena_copy(arena, type->element, 1, sizeof *inner);
        type->element = inner;
        type = inner;
    }
    type->labels = in_names(type->labels, rename, arena);
    column->default_text = column->default_kind == DEFAULT_LITERAL
                               ? in_name(column->default_text, rename)
                               : rename_in_expression(column->default_text, rename, dialect, arena);
}

/* Renames a column of table, or a label of the column that rename names. */
static void in_table(Table *table, const Rename *rename, Arena *arena)
{
    Column *columns = arena_copy(arena, table->columns, table->column_count, sizeof *columns);
    Policy *policies = arena_copy(arena, table->policies, table->policy_count, sizeof *policies);
    Dialect dialect = table->dialect;

    for (Column *column = columns; column < columns + table->column_count; column++) {
        if (rename->kind == RENAME_COLUMN)
            column->name = in_name(column->name, rename);
        else if (text_equal(column->name, rename->column))
            relabel(column, rename, dialect, arena);
        column->generated = in_rule(column->generated, rename, dialect, arena);
    }
    for (Policy *policy = policies; policy < policies + table->policy_count; policy++) {
        policy->using_expr = in_rule(policy->using_expr, rename, dialect, arena);
        policy->check_expr = in_rule(policy->check_expr, rename, dialect, arena);
    }
    table->columns = columns;
    table->policies = policies;
    if (table->primary_key)
        table->primary_key = in_indexes(table->primary_key, 1, rename, dialect, arena);
    table->indexes = in_indexes(table->indexes, table->index_count, rename, dialect, arena);
    table->checks = in_checks(table->checks, table->check_count, rename, dialect, arena);
    table->exclusions =
        in_checks(table->exclusions, table->exclusion_count, rename, dialect, arena);
}

static bool is_named(const char *schema, const char *table, const Rename *rename)
{
    return text_equal(table, rename->table) &&
           (!*rename->schema || text_equal(schema, rename->schema));
}

static void in_foreign_keys(Table *table, const Rename *rename, Arena *arena)
{
    bool is_child = rename->kind == RENAME_COLUMN && is_named(table->schema, table->name, rename);
    ForeignKey *keys = NULL;

    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const ForeignKey *key = &table->foreign_keys[i];
        bool is_parent = is_named(key->parent_schema, key->parent_table, rename);

        if (!is_child && !is_parent)
            continue;
        if (!keys)
            keys = arena_copy(arena, table->foreign_keys, table->foreign_key_count, sizeof *keys);
        if (is_child)
            keys[i].columns = in_names(key->columns, rename, arena);
        if (is_parent && rename->kind == RENAME_COLUMN)
            keys[i].parent_columns = in_names(key->parent_columns, rename, arena);
        else if (is_parent)
            keys[i].parent_table = rename->to;
    }
    if (keys)
        table->foreign_keys = keys;
}

static const Type *innermost(const Type *type)
{
    while (type->element)
        type = type->element;
    return type;
}

bool rename_reaches(const Schema *schema, const Rename *rename, const Table *table,
                    const Column *column)
{
    const Table *owner = schema_table(schema, rename->schema, rename->table);
    int place = owner ? table_column(owner, rename->column) : -1;
    const Type *type = innermost(&column->type);

    if (place < 0 || type->kind != TYPE_ENUM)
        return false;
    if (!*type->name)
        return is_named(table->schema, table->name, rename) &&
               text_equal(column->name, rename->column);
    return text_equal(type->name, innermost(&owner->columns[place].type)->name);
}

static void rename_label(const Schema *schema, Table *table, const Rename *rename, Arena *arena)
{
    for (size_t i = 0; i < table->column_count; i++) {
        Rename here = *rename;

        here.column = table->columns[i].name;
        if (rename_reaches(schema, rename, table, &table->columns[i]))
            in_table(table, &here, arena);
    }
}

const Schema *renames_apply(const Schema *schema, Renames renames, Arena *arena)
{
    if (renames.count == 0)
        return schema;

    Schema *result = arena_copy(arena, schema, 1, sizeof *schema);
    Table *tables = arena_copy(arena, schema->tables, schema->table_count, sizeof *tables);

    result->tables = tables;
    for (size_t i = 0; i < renames.count; i++) {
        const Rename *rename = &renames.items[i];

        for (Table *table = tables; table < tables + schema->table_count; table++) {
            if (rename->kind == RENAME_LABEL) {
                rename_label(result, table, rename, arena);
                continue;
            }
            in_foreign_keys(table, rename, arena);
            if (rename->kind == RENAME_TABLE && table->parent &&
                is_named(table->schema, table->parent, rename))
                table->parent = rename->to;
            if (!is_named(table->schema, table->name, rename))
                continue;
            if (rename->kind == RENAME_TABLE)
                table->name = rename->to;
            else
                in_table(table, rename, arena);
        }
    }
    return result;
}
