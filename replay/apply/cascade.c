#include "replay/apply/cascade.h"

#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/diff.h"

/* A foreign key that acts. */
typedef struct Rule {
    const ForeignKey *key;
    Mapped *child;
    ColumnList parent_columns, child_columns;
    bool loose_match; /* the source matches some column without regard to case */
    bool dropped;     /* at some time in this link */
    struct Rule *next;
} Rule;

typedef struct {
    const Rule *rule;
    const Cell *like;
    Arena *arena;
    const Cell **rows;
    size_t count;
} Finder;

static bool acts(KeyAction action)
{
    return action == FK_CASCADE || action == FK_SET_NULL;
}

static bool key_acts(const ForeignKey *key)
{
    return acts(key->on_delete) || acts(key->on_update);
}

bool cascades_exist(const Schema *schema)
{
    for (size_t i = 0; schema->dialect == DIALECT_MYSQL && i < schema->table_count; i++)
        for (size_t j = 0; j < schema->tables[i].foreign_key_count; j++)
            if (key_acts(&schema->tables[i].foreign_keys[j]))
                return true;
    return false;
}

bool cascades_check_filter(const Schema *schema, const TableFilter *filter, Error *err)
{
    for (size_t i = 0; schema->dialect == DIALECT_MYSQL && i < schema->table_count; i++) {
        const Table *child = &schema->tables[i];
        for (size_t j = 0; j < child->foreign_key_count; j++) {
            const ForeignKey *key = &child->foreign_keys[j];
            if (key_acts(key) && filter_takes(filter, "", child->name) &&
                !filter_takes(filter, "", key->parent_table))
                return FAIL(err, ERROR_USAGE, "follow both tables, or neither",
                            "table %s cannot be followed without %s, whose changes cascade into it "
                            "unrecorded",
                            child->name, key->parent_table);
        }
    }
    return true;
}

void cascades_free(Cascades *cascades)
{
    map_free(&cascades->by_parent);
    arena_free(&cascades->arena);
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

static bool ignores_case(const Type *type)
{
    return text_ends_with(type->collation, "_ci");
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

static bool add_rules(Cascades *c, const Schema *schema, const Mapped *parent, Rule *head,
                      Error *err)
{
    for (const Table *child = schema->tables; child < schema->tables + schema->table_count;
         child++) {
        /* A table that the link drops takes cascades to the last: its own changes build on them. */
        bool stays = schema_table(c->schema, "", child->name) != NULL;
        for (size_t i = 0; i < child->foreign_key_count; i++) {
            Rule rule = {&child->foreign_keys[i], .dropped = schema != c->schema && stays,
                         .next = head->next};
            if (!key_acts(rule.key) || !text_equal(rule.key->parent_table, parent->table->name) ||
                (rule.dropped && has_key(c->schema, child, rule.key)))
                continue;
            if (!tables_find(c->tables, "", child->name, &rule.child, err))
                return false;
            if (!rule.child->table || rule.key->columns.count != rule.key->parent_columns.count ||
                !places_of(parent->table, rule.key->parent_columns, &c->arena,
                           &rule.parent_columns) ||
                !places_of(rule.child->table, rule.key->columns, &c->arena, &rule.child_columns))
                continue;
            for (size_t j = 0; j < rule.child_columns.count; j++)
                rule.loose_match |=
                    ignores_case(&rule.child->table->columns[rule.child_columns.places[j]].type);
            head->next = arena_copy(&c->arena, &rule, 1, sizeof rule);
        }
    }
    return true;
}

static bool rules_of(Cascades *c, const Mapped *parent, const Rule **out, Error *err)
{
    Rule *head = map_get(&c->by_parent, slice_of(parent->name));

    if (!head) {
        head = arena_alloc(&c->arena, 1, sizeof *head);
        if (!add_rules(c, c->schema, parent, head, err) ||
            (c->previous && !add_rules(c, c->previous, parent, head, err)))
            return false;
        map_put(&c->by_parent, slice_of(parent->name), head);
    }
    *out = head->next;
    return true;
}

static size_t unpadded_size(Cell cell)
{
    while (cell.size && cell.data[cell.size - 1] == ' ')
        cell.size--;
    return cell.size;
}

static bool matches_loosely(const Rule *rule, const Cell *row, const Cell *like)
{
    for (size_t i = 0; i < rule->child_columns.count; i++) {
        uint16_t place = rule->child_columns.places[i];
        const Type *type = &rule->child->table->columns[place].type;
        Cell a = row[place], b = like[place];

        if (a.state != CELL_SET || !ignores_case(type)) {
            if (!cell_equal(a, b))
                return false;
            continue;
        }
        bool pads = !strstr(type->collation, "nopad") && !strstr(type->collation, "_0900_");
        size_t size = pads ? unpadded_size(a) : a.size;
        if (size != (pads ? unpadded_size(b) : b.size) || strncasecmp(a.data, b.data, size) != 0)
            return false;
    }
    return true;
}

static bool keep_child(void *context, const Cell *row, Error *err)
{
    Finder *finder = context;

    (void)err;
    if (!finder->rule->loose_match || matches_loosely(finder->rule, row, finder->like))
        ARRAY_PUSH(finder->rows, finder->count,
                   row_copy(finder->rule->child->table, row, finder->arena));
    return true;
}

/* row with the rule's child columns taken from parent, or NULL in them if there is none. */
static Cell *with_parent_values(const Rule *rule, const Cell *row, const Cell *parent, Arena *arena)
{
    size_t count = rule->child->table->column_count;
    Cell *result =
        row ? arena_copy(arena, row, count, sizeof *row) : arena_alloc(arena, count, sizeof *row);

    for (size_t i = 0; i < rule->child_columns.count; i++) {
        Cell value = parent ? parent[rule->parent_columns.places[i]] : (Cell){.state = CELL_NULL};
        if (value.state != CELL_ABSENT)
            result[rule->child_columns.places[i]] = value;
    }
    return result;
}

static KeyAction action_of(const Rule *rule, const Change *change)
{
    return change->op == ROWS_DELETE ? rule->key->on_delete : rule->key->on_update;
}

/* Adds what one rule makes of the parent's change, and queues it for the rules below. */
static bool apply_rule(Cascades *c, const Rule *rule, Change parent, Logged **queue, size_t *queued,
                       Error *err)
{
    Pending *pending = c->pending;
    Target *target = pending->batch.target;
    Arena *arena = &pending->batch.cells;
    KeyAction action = action_of(rule, &parent);

    if (!acts(action) || !row_has_key(parent.before, rule->parent_columns) ||
        (parent.after && !row_changes(parent.before, parent.after, rule->parent_columns)))
        return true;

    Finder finder = {rule, with_parent_values(rule, NULL, parent.before, arena), arena};
    bool ok = pending_sync(pending, err) &&
              target->ops->read(target, rule->child->table,
                                rule->loose_match ? (ColumnList){0} : rule->child_columns,
                                finder.like, 0, keep_child, &finder, err);
    if (ok && finder.count && rule->dropped && !c->tables->accept_inferred)
        ok = FAIL(err, ERROR_REFUSED,
                  "take a new full backup and add --reseed --yes; or add "
                  "--accept-inferred to let it cascade",
                  "foreign key %s of %s was dropped in this link, and no link says whether a "
                  "change to %s still cascaded",
                  rule->key->name, rule->child->name, rule->key->parent_table);
    for (size_t i = 0; ok && i < finder.count; i++) {
        Change change = {finder.rows[i], NULL, ROWS_DELETE};
        if (action == FK_SET_NULL || parent.after)
            change = (Change){finder.rows[i],
                              with_parent_values(rule, finder.rows[i],
                                                 action == FK_CASCADE ? parent.after : NULL, arena),
                              ROWS_UPDATE};
        pending_add(pending, rule->child, change);
        ARRAY_PUSH(*queue, *queued, (Logged){rule->child, change});
    }
    free((void *)finder.rows);
    return ok;
}

/* A before-image holds only the primary key, and a foreign key may point at other columns. */
static bool complete_before(Cascades *c, Mapped *mapped, const Rule *rules, Change *change,
                            Error *err)
{
    Target *target = c->pending->batch.target;
    const ColumnList *key = identity_key(&mapped->identity, change->before);
    const Rule *rule = rules;

    while (rule &&
           (!acts(action_of(rule, change)) || row_has(change->before, rule->parent_columns)))
        rule = rule->next;
    if (!rule || !key)
        return true;

    Finder finder = {&(Rule){.child = mapped}, .arena = &c->pending->batch.cells};
    bool ok =
        pending_sync(c->pending, err) &&
        target->ops->read(target, mapped->table, *key, change->before, 1, keep_child, &finder, err);
    if (ok && finder.count)
        change->before = finder.rows[0];
    free((void *)finder.rows);
    return ok;
}

bool cascades_add(Cascades *c, Mapped *mapped, Change change, Error *err)
{
    const Rule *rule = NULL;
    Logged *queue = NULL;
    size_t queued = 0;

    if (change.before &&
        !(rules_of(c, mapped, &rule, err) && complete_before(c, mapped, rule, &change, err)))
        return false;
    pending_add(c->pending, mapped, change);
    if (rule)
        ARRAY_PUSH(queue, queued, (Logged){mapped, change});

    bool ok = true;
    for (size_t i = 0; ok && i < queued; i++) {
        ok = rules_of(c, queue[i].mapped, &rule, err);
        for (; ok && rule; rule = rule->next)
            ok = apply_rule(c, rule, queue[i].change, &queue, &queued, err);
    }
    free(queue);
    return ok;
}
