#include "tools/synth/model/rules.h"

#include <stdio.h>
#include <stdlib.h>

/* A line for each, with a line feed before and after it. */
static void list_rules(const SynthTable *table, RuleScope scope, Buffer *out)
{
    buffer_putc(out, '\n');
    for (const SynthColumn *c = table->columns; c < table->columns + table->column_count; c++) {
        if (scope > RULES_THAT_REFUSE)
            buffer_printf(out, "column %s\n", c->name);
        if (scope > RULES_THAT_REFUSE && c->default_literal)
            buffer_printf(out, "default for %s\n", c->name);
        if (c->not_null)
            buffer_printf(out, "NOT NULL on %s\n", c->name);
    }
    for (const SynthRule *rule = table->rules; rule < table->rules + table->rule_count; rule++) {
        if (rule->kind == RULE_CHECK) {
            buffer_puts(out, "a check\n");
            continue;
        }
        bool is_key = rule->kind <= RULE_UNIQUE && !rule->deferrable;
        if (scope < (rule->kind == RULE_FOREIGN ? RULES_ALL
                     : is_key                   ? RULES_THAT_REFUSE
                                                : RULES_IN_REPLAY))
            continue;
        buffer_puts(out, rule->kind == RULE_FOREIGN ? "foreign key" : is_key ? "key" : "index");
        for (size_t i = 0; i < rule->columns.count; i++)
            buffer_printf(out, " %s", rule->columns.items[i]);
        buffer_putc(out, '\n');
    }
}

const char *rules_find_lacking(const SynthTable *table, const SynthTable *other,
                               const SynthTable *also, RuleScope scope)
{
    static char words[200];
    Buffer ours = {0}, theirs = {0}, wanted = {0};
    bool lacks = false;

    list_rules(table, scope, &ours);
    list_rules(other, scope, &theirs);
    list_rules(also ? also : table, scope, &wanted);
    for (const char *line = ours.data; line[1] && !lacks; line = strchr(line + 1, '\n')) {
        int size = (int)strcspn(line + 1, "\n");

        snprintf(words, sizeof words, "%.*s", size + 2, line);
        lacks = strstr(wanted.data, words) && !strstr(theirs.data, words);
        snprintf(words, sizeof words, "%.*s", size, line + 1);
    }
    buffer_free(&ours);
    buffer_free(&theirs);
    buffer_free(&wanted);
    return lacks ? words : NULL;
}
