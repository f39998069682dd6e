/* replay/apply/cascade_rules.h: which of a MySQL source's foreign keys change other rows. */
#pragma once

#include "replay/rows/tables.h"

/* A foreign key that cascades or sets NULL, between two tables that are followed. */
typedef struct CascadeRule {
    const ForeignKey *key;
    const Mapped *parent;
    Mapped *child;
    ColumnList parent_columns, child_columns;
    bool dropped;             /* at some time in this link */
    struct CascadeRule *next; /* of the same parent */
} CascadeRule;

/* Whether key cascades or sets NULL. */
bool cascade_key_acts(const ForeignKey *key);
bool cascade_rules_exist(const Schema *schema);
/* ERROR_USAGE if filter takes a table, but not one whose changes cascade into it. */
bool cascade_rules_check_filter(const Schema *schema, const TableFilter *filter, Error *err);

/* Lists, in arena, the rules of parent that schema has or that tables->previous had. */
bool cascade_rules_find(Tables *tables, const Schema *schema, const Mapped *parent, Arena *arena,
                        CascadeRule **out, Error *err);
/* What rule does to the children of the row that change deletes or updates; FK_NO_ACTION if it
 * leaves them alone. */
KeyAction cascade_rule_action(const CascadeRule *rule, const Change *change);
/* Why InnoDB may tie other children to that parent row than its values would; NULL if it does
 * not. */
const char *cascade_rule_oddity(const CascadeRule *rule, const Cell *parent);
