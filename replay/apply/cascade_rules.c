#include "replay/apply/cascade_rules.h"

#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/diff.h"
#include "replay/target/traits.h"

static bool acts(KeyAction action)
{
    return action == FK_CASCADE || action == FK_SET_NULL;
}

bool cascade_key_acts(const ForeignKey *key)
{
    return acts(key->on_delete) || acts(key->on_update);
}

bool cascade_rules_exist(const Schema *schema)
{
    for (size_t i = 0; schema->dialect == DIALECT_MYSQL && i < schema->table_count; i++)
        for (size_t j = 0; j < schema->tables[i].foreign_key_count; j++)
            if (cascade_key_acts(&schema->tables[i].foreign_keys[j]))
                return true;
    return false;
}

bool cascade_rules_check_filter(const Schema *schema, const TableFilter *filter, Error *err)
{
    for (size_t i = 0; schema->dialect == DIALECT_MYSQL && i < schema->table_count; i++) {
        const Table *child = &schema->tables[i];
        for (size_t j = 0; j < child->foreign_key_count; j++) {
            const ForeignKey *key = &child->foreign_keys[j];
            if (cascade_key_acts(key) && filter_takes(filter, "", child->name) &&
                !filter_takes(filter, "", key->parent_table))
                return FAIL(err, ERROR_USAGE, "follow both tables, or neither",
                            "table %s cannot be followed without %s, whose changes cascade into it "
                            "unrecorded",
                            child->name, key->parent_table);
        }
    }
    return true;
}

static bool places_of(const Table *table, Names columns, Arena *arena, ColumnList *out)
{
    uint16_t *places = arena_alloc(arena, columns.count, sizeof *places);

    *out = (ColumnList){places, columns.count};
    for (size_t i = 0; i < columns.count; i++) {
        int place = table_column(table, columns.items[i]);
        if (place < 0)
            return false;
        places[i] = (uint16_t)place;
    }
    return true;
}

static bool has_key(const Schema *schema, const Table *child, const ForeignKey *key)
{
    const Table *table = schema_table(schema, "", child->name);

    for (size_t i = 0; table && i < table->foreign_key_count; i++) {
        ForeignKey renamed = table->foreign_keys[i];
        renamed.name = key->name;
        if (diff_same_foreign_key(&renamed, key))
            return true;
    }
    return false;
}

/* Puts rule at the head of list, unless the target lacks its child or one of its columns. */
static bool add_rule(Tables *tables, const Table *child, CascadeRule rule, Arena *arena,
                     CascadeRule **list, Error *err)
{
    const ForeignKey *key = rule.key;

    if (!tables_find(tables, "", child->name, &rule.child, err))
        return false;
    if (!rule.child->table || key->columns.count != key->parent_columns.count ||
        !places_of(rule.parent->table, key->parent_columns, arena, &rule.parent_columns) ||
        !places_of(rule.child->table, key->columns, arena, &rule.child_columns))
        return true;
    rule.next = *list;
    *list = arena_copy(arena, &rule, 1, sizeof rule);
    return true;
}

/* Adds the rules that schema has. current is the link's own schema, which may be the same one. */
static bool add_rules(Tables *tables, const Schema *schema, const Schema *current,
                      const Mapped *parent, Arena *arena, CascadeRule **list, Error *err)
{
    for (const Table *child = schema->tables; child < schema->tables + schema->table_count;
         child++) {
        /* A table that the link drops takes cascades to the last: its own changes build on them. */
        bool is_old = schema != current && schema_table(current, "", child->name);

        for (size_t i = 0; i < child->foreign_key_count; i++) {
            const ForeignKey *key = &child->foreign_keys[i];
            CascadeRule rule = {.key = key, .parent = parent, .dropped = is_old};

            if (!cascade_key_acts(key) || !text_equal(key->parent_table, parent->table->name) ||
                (is_old && has_key(current, child, key)))
                continue;
            if (!add_rule(tables, child, rule, arena, list, err))
                return false;
        }
    }
    return true;
}

bool cascade_rules_find(Tables *tables, const Schema *schema, const Mapped *parent, Arena *arena,
                        CascadeRule **out, Error *err)
{
    const Schema *previous = tables->previous;

    *out = NULL;
    return add_rules(tables, schema, schema, parent, arena, out, err) &&
           (!previous || previous == schema ||
            add_rules(tables, previous, schema, parent, arena, out, err));
}

KeyAction cascade_rule_action(const CascadeRule *rule, const Change *change)
{
    KeyAction action = change->op == ROWS_DELETE ? rule->key->on_delete : rule->key->on_update;

    return acts(action) ? action : FK_NO_ACTION;
}

static bool numbers_labels_alike(Names a, Names b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (!text_equal(a.items[i], b.items[i]))
            return false;
    return true;
}

/* A CHAR is stored padded, and MariaDB's NO PAD collations count those spaces in some lookups. */
static bool pads_unevenly(const Type *a, const Type *b, Cell value)
{
    const Type *padded = a->kind == TYPE_CHAR ? a : b;

    return a->kind != b->kind && padded->kind == TYPE_CHAR && strstr(a->collation, "nopad") &&
           utf8_count(slice_unpadded(cell_slice(value))) < (size_t)padded->length;
}

const char *cascade_rule_oddity(const CascadeRule *rule, const Cell *parent)
{
    for (size_t i = 0; i < rule->parent_columns.count; i++) {
        size_t place = rule->parent_columns.places[i];
        const Type *from = &rule->parent->table->columns[place].type;
        const Type *to = &rule->child->table->columns[rule->child_columns.places[i]].type;

        if (!numbers_labels_alike(from->labels, to->labels))
            return "joins labels by their numbers, and they differ";
        if (pads_unevenly(from, to, parent[place]))
            return "joins a CHAR to a VARCHAR under NO PAD";
    }
    return NULL;
}
