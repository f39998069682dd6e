/* The source's DDL: what it does to the schema, and to the names of keys and indexes. */
#include "base/text.h"
#include "tools/synth/notation/words.h"
#include "tools/synth/writer/state.h"

const SynthTable *writer_named_table(Synth *w, const char *name)
{
    Words scan = words_of(name, &w->arena);
    SynthTable bare = {0};

    words_table_name(&scan, &bare.schema, &bare.name);
    const SynthTable *table = table_set_find(w->schema, bare.schema, bare.name);
    return table ? table : arena_copy(&w->arena, &bare, 1, sizeof bare);
}

static SynthTable *copy_table(Synth *w, const SynthTable *table)
{
    SynthTable *copy = arena_copy(&w->arena, table, 1, sizeof *table);

    if (table->column_count == 0)
        synth_misuse("there is no table %s", table->name);
    copy->columns = arena_copy(&w->arena, table->columns, table->column_count, sizeof(SynthColumn));
    copy->rules = arena_copy(&w->arena, table->rules, table->rule_count, sizeof(SynthRule));
    return copy;
}

static void put_table(Synth *w, SynthTable *table)
{
    synth_table_sort(table, &w->arena);
    w->schema = table_set_with(w->schema, table->schema, table->name, table, &w->arena);
}

static bool is_same_rule(const SynthRule *a, const SynthRule *b)
{
    if (a->kind != b->kind || a->columns.count != b->columns.count)
        return false;
    for (size_t i = 0; i < a->columns.count; i++)
        if (!text_equal(a->columns.items[i], b->columns.items[i]))
            return false;
    return a->columns.count > 0 || text_equal(a->expr, b->expr);
}

/* The constraints of all tables share one set of names, and in PostgreSQL the indexes do too. */
static bool is_name_taken(const Synth *w, const SynthTable *table, const SynthRule *rule)
{
    for (size_t i = 0; w->has_renamed && i < w->schema.count; i++) {
        const SynthTable *other = w->schema.tables[i];

        for (size_t k = 0; text_equal(other->schema, table->schema) && k < other->rule_count; k++)
            if (text_equal(other->rules[k].name, rule->name))
                return engine_has_schemas(w->options.engine) || rule->kind >= RULE_CHECK;
    }
    return false;
}

/* A rule that the table had already keeps its name. A new one gets a number if its name is taken,
 * as in t_pkey1. old may be NULL. */
static void name_rules(Synth *w, SynthTable *table, const SynthTable *old)
{
    for (SynthRule *rule = table->rules; rule < table->rules + table->rule_count; rule++) {
        const char *kept = rule->is_named ? rule->name : NULL, *stem = rule->name;

        for (size_t i = 0; old && !kept && i < old->rule_count; i++)
            if (!old->rules[i].is_named && is_same_rule(rule, &old->rules[i]))
                kept = old->rules[i].name;
        for (unsigned number = 1; !kept && is_name_taken(w, table, rule); number++)
            rule->name = writer_text(w, "%s%u", stem, number);
        if (kept)
            rule->name = kept;
    }
}

const SynthTable *synth_table(Synth *w, const char *spec)
{
    SynthTable *table = synth_table_parse(spec, &w->arena);

    name_rules(w, table, table_set_find(w->schema, table->schema, table->name));
    put_table(w, table);
    writer_note(w, (Edit){EDIT_DEFINE, table});
    return table;
}

void synth_drop_table(Synth *w, const char *table)
{
    const SynthTable *named = writer_named_table(w, table);

    w->schema = table_set_with(w->schema, named->schema, named->name, NULL, &w->arena);
    writer_note(w, (Edit){EDIT_DELETE, named});
}

static void rename_in(Synth *w, SynthNames *names, const char *from, const char *to)
{
    names->items = arena_copy(&w->arena, names->items, names->count, sizeof(char *));
    for (size_t i = 0; i < names->count; i++)
        if (text_equal(names->items[i], from))
            names->items[i] = to;
}

/* Has the foreign keys into parent follow a rename: its own if column is NULL. */
static void follow_rename(Synth *w, const char *parent, const char *column, const char *to)
{
    TableSet before = w->schema;

    for (size_t i = 0; i < before.count; i++) {
        SynthTable *child = NULL;

        for (size_t k = 0; k < before.tables[i]->rule_count; k++) {
            const SynthRule *rule = &before.tables[i]->rules[k];

            if (rule->kind != RULE_FOREIGN || !text_equal(rule->parent, parent))
                continue;
            child = child ? child : copy_table(w, before.tables[i]);
            if (column)
                rename_in(w, &child->rules[k].parent_columns, column, to);
            else
                child->rules[k].parent = to;
        }
        if (child)
            put_table(w, child);
    }
}

const SynthTable *synth_rename_table(Synth *w, const char *table, const char *to)
{
    const SynthTable *old = writer_named_table(w, table), *taken = writer_named_table(w, to);
    SynthTable *renamed = copy_table(w, old);

    if (taken->column_count > 0)
        synth_misuse("table %s exists already", to);
    renamed->name = taken->name;
    w->schema = table_set_with(w->schema, old->schema, old->name, NULL, &w->arena);
    put_table(w, renamed);
    follow_rename(w, old->name, NULL, renamed->name);
    w->has_renamed = true;
    writer_note(w, (Edit){EDIT_RENAME_TABLE, old, .renamed = renamed});
    return table_set_find(w->schema, renamed->schema, renamed->name);
}

const SynthTable *synth_rename_column(Synth *w, const char *table, const char *column,
                                      const char *to)
{
    SynthTable *copy = copy_table(w, writer_named_table(w, table));
    const SynthColumn *found = synth_table_column(copy, column);

    if (!found || synth_table_column(copy, to))
        synth_misuse("in %s, %s cannot be renamed to %s", table, column, to);
    column = found->name;
    to = arena_strdup(&w->arena, to);
    copy->columns[found - copy->columns].name = to;
    for (size_t i = 0; i < copy->rule_count; i++)
        rename_in(w, &copy->rules[i].columns, column, to);
    put_table(w, copy);
    follow_rename(w, copy->name, column, to);
    w->has_renamed = true;
    writer_note(w, (Edit){EDIT_RENAME_COLUMN, copy, .old_name = column, .new_name = to});
    return table_set_find(w->schema, copy->schema, copy->name);
}
