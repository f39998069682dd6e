#include "tools/synth/table.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/notation/type.h"

static void scan_deferral(Words *scan, SynthRule *rule)
{
    rule->deferrable = words_take(scan, "deferrable");
    rule->deferred = rule->deferrable && words_take(scan, "deferred");
}

/* Returns the manifest's number for it. */
static int scan_action(Words *scan)
{
    static const char *const actions[] = {"no action", "restrict", "cascade", "set null",
                                          "set default"};

    for (size_t i = 0; i < ARRAY_LEN(actions); i++)
        if (words_take(scan, actions[i]))
            return (int)i;
    words_fail(scan, "a foreign key's action");
}

static void scan_parent(Words *scan, SynthRule *rule)
{
    rule->parent = words_name(scan);
    rule->parent_columns = words_names(scan);
    for (;;) {
        if (words_take(scan, "on delete"))
            rule->on_delete = scan_action(scan);
        else if (words_take(scan, "on update"))
            rule->on_update = scan_action(scan);
        else
            break;
    }
}

/* As PostgreSQL would name it. */
static const char *default_name(const SynthTable *table, const SynthRule *rule, Arena *arena)
{
    static const char *const suffixes[] = {[RULE_PRIMARY] = "pkey",
                                           [RULE_UNIQUE] = "key",
                                           [RULE_INDEX] = "idx",
                                           [RULE_CHECK] = "check",
                                           [RULE_FOREIGN] = "fkey"};
    Buffer name = {0};

    buffer_puts(&name, table->name);
    for (size_t i = 0; rule->kind != RULE_PRIMARY && i < rule->columns.count; i++)
        buffer_printf(&name, "_%s", rule->columns.items[i]);
    buffer_printf(&name, "_%s", suffixes[rule->kind]);
    return arena_take(arena, &name);
}

/* What follows a rule's keyword and columns. */
static void finish_rule(Words *scan, SynthTable *table, SynthRule rule)
{
    if (rule.kind == RULE_CHECK)
        rule.expr = words_group(scan);
    if (rule.kind == RULE_FOREIGN)
        scan_parent(scan, &rule);
    scan_deferral(scan, &rule);
    if (words_take(scan, "where"))
        rule.expr = words_group(scan);
    rule.is_named = rule.name != NULL;
    if (!rule.name)
        rule.name = default_name(table, &rule, scan->arena);
    ARRAY_PUSH(table->rules, table->rule_count, rule);
}

static bool scan_rule_kind(Words *scan, const char *foreign_word, SynthRuleKind *kind)
{
    const char *const words[] = {[RULE_PRIMARY] = "pk",
                                 [RULE_UNIQUE] = "unique",
                                 [RULE_INDEX] = "index",
                                 [RULE_CHECK] = "check",
                                 [RULE_FOREIGN] = foreign_word};

    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        if (words_take(scan, words[i])) {
            *kind = (SynthRuleKind)i;
            return true;
        }
    }
    return false;
}

static void scan_default(Words *scan, SynthColumn *column)
{
    if (words_peek(scan) == '(')
        column->default_expr = words_group(scan);
    else if (words_peek(scan) == '\'')
        column->default_literal = words_quoted(scan);
    else
        column->default_literal = words_until(scan, " ,)");
}

static void scan_column(Words *scan, SynthTable *table)
{
    SynthColumn column = {.name = words_name(scan)};
    SynthNames alone = {arena_copy(scan->arena, &column.name, 1, sizeof column.name), 1};
    SynthRuleKind kind;

    column.type = words_type(scan, column.name);
    for (;;) {
        if (words_take(scan, "not null"))
            column.not_null = true;
        else if (words_take(scan, "auto"))
            column.auto_increment = column.not_null = true;
        else if (words_take(scan, "default"))
            scan_default(scan, &column);
        else if (words_take(scan, "generated"))
            column.generated_expr = words_group(scan);
        else if (scan_rule_kind(scan, "references", &kind))
            finish_rule(scan, table, (SynthRule){.kind = kind, .columns = alone});
        else
            break;
    }
    ARRAY_PUSH(table->columns, table->column_count, column);
}

static void scan_item(Words *scan, SynthTable *table)
{
    SynthRule rule = {0};

    if (!scan_rule_kind(scan, "fk", &rule.kind)) {
        scan_column(scan, table);
        return;
    }
    if (words_peek(scan) != '(')
        rule.name = words_name(scan);
    if (rule.kind != RULE_CHECK)
        rule.columns = words_names(scan);
    if (rule.kind == RULE_FOREIGN)
        words_expect(scan, "references");
    finish_rule(scan, table, rule);
}

static int compare_rules(const void *a, const void *b)
{
    return strcmp(((const SynthRule *)a)->name, ((const SynthRule *)b)->name);
}

static int compare_places(const void *a, const void *b, void *columns)
{
    const SynthColumn *all = columns;

    return strcmp(all[*(const size_t *)a].name, all[*(const size_t *)b].name);
}

void synth_table_sort(SynthTable *table, Arena *arena)
{
    qsort(table->rules, table->rule_count, sizeof(SynthRule), compare_rules);
    table->by_name = arena_alloc(arena, table->column_count, sizeof(size_t));
    for (size_t i = 0; i < table->column_count; i++)
        table->by_name[i] = i;
    qsort_r(table->by_name, table->column_count, sizeof(size_t), compare_places, table->columns);
}

/* Moves the lists into the arena, and works out what follows from them. */
static void settle(SynthTable *table, Arena *arena)
{
    SynthColumn *columns = table->columns;
    SynthRule *rules = table->rules;

    table->columns = arena_copy(arena, columns, table->column_count, sizeof *columns);
    table->rules = arena_copy(arena, rules, table->rule_count, sizeof *rules);
    free(columns);
    free(rules);
    synth_table_sort(table, arena);

    const SynthRule *key = synth_table_primary_key(table);
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t k = 0; key && k < key->columns.count; k++)
            table->columns[i].not_null |= text_equal(key->columns.items[k], table->columns[i].name);
}

SynthTable *synth_table_parse(const char *spec, Arena *arena)
{
    Words scan = words_of(spec, arena);
    SynthTable *table = arena_alloc(arena, 1, sizeof *table);

    words_table_name(&scan, &table->schema, &table->name);
    words_expect(&scan, "(");
    do
        scan_item(&scan, table);
    while (words_take(&scan, ","));
    words_expect(&scan, ")");
    if (words_peek(&scan))
        words_fail(&scan, "the end");
    settle(table, arena);
    return table;
}

const SynthColumn *synth_table_column(const SynthTable *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (text_equal(table->columns[i].name, name))
            return &table->columns[i];
    return NULL;
}

const SynthRule *synth_table_primary_key(const SynthTable *table)
{
    for (size_t i = 0; i < table->rule_count; i++)
        if (table->rules[i].kind == RULE_PRIMARY)
            return &table->rules[i];
    return NULL;
}
