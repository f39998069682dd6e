#include "replay/apply/cascade.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "replay/hints.h"

/* A table's children, by each of its rules. */
typedef struct {
    Children *items;
    size_t count;
} Family;

/* Changes that are in the batch, and whose own children are still to be found. */
typedef struct {
    TableChange *items;
    size_t count;
} Queue;

typedef struct {
    const Table *table;
    Arena *cells;
    const Cell *row;
} Fetch;

void cascades_init(Cascades *c, Pending *pending, Tables *tables, const Schema *schema)
{
    *c = (Cascades){.pending = pending,
                    .tables = tables,
                    .schema = schema,
                    .exist = cascade_rules_exist(schema) ||
                             (tables->previous && cascade_rules_exist(tables->previous))};
}

void cascades_free(Cascades *c)
{
    for (size_t i = 0; i < c->count; i++)
        children_free(c->all[i]);
    free((void *)c->all);
    map_free(&c->by_parent);
    arena_free(&c->arena);
}

static const Family *family_of(Cascades *c, const Mapped *parent, Error *err)
{
    Family *family = map_get(&c->by_parent, slice_of(parent->name));
    CascadeRule *rules;
    size_t count = 0;

    if (family)
        return family;
    if (!cascade_rules_find(c->tables, c->schema, parent, &c->arena, &rules, err))
        return NULL;
    for (const CascadeRule *rule = rules; rule; rule = rule->next)
        count++;
    family = arena_alloc(&c->arena, 1, sizeof *family);
    family->items = arena_alloc(&c->arena, count, sizeof *family->items);
    for (const CascadeRule *rule = rules; rule; rule = rule->next) {
        family->items[family->count] = (Children){.rule = rule, .pending = c->pending};
        ARRAY_PUSH(c->all, c->count, &family->items[family->count++]);
    }
    map_put(&c->by_parent, slice_of(parent->name), family);
    return family;
}

static void add(Cascades *c, TableChange added)
{
    pending_add(c->pending, added.mapped, added.change);
    for (size_t i = 0; added.change.after && i < c->count; i++)
        if (c->all[i]->rule->child == added.mapped)
            children_note(c->all[i], added.change.after);
}

/* InnoDB copies a CHAR into a VARCHAR as it stores it: with spaces up to its length, which in UTF-8
 * it counts in bytes. */
static Cell as_stored(Cell value, const Type *type, Arena *cells)
{
    bool counts_bytes = !*type->charset || text_starts_with(type->charset, "utf8");
    size_t length = counts_bytes ? value.size : utf8_count(cell_slice(value));
    Buffer text = {0};

    if (value.state != CELL_SET)
        return value;
    buffer_append(&text, value.data, value.size);
    for (; length < (size_t)type->length; length++)
        buffer_putc(&text, ' ');
    value.size = (uint32_t)text.size;
    value.data = arena_take(cells, &text);
    return value;
}

static const Cell *child_following(const CascadeRule *rule, const Cell *child, const Cell *parent,
                                   Arena *cells)
{
    Cell *row = child_pointing_at(rule, child, parent, cells);

    for (size_t i = 0; i < rule->child_columns.count; i++) {
        const Type *from = &rule->parent->table->columns[rule->parent_columns.places[i]].type;
        size_t place = rule->child_columns.places[i];

        if (from->kind == TYPE_CHAR && rule->child->table->columns[place].type.kind == TYPE_VARCHAR)
            row[place] = as_stored(row[place], from, cells);
    }
    return row;
}

static Change change_to_child(const CascadeRule *rule, const Change *parent, const Cell *child,
                              Arena *cells)
{
    Change change = {.op = ROWS_UPDATE, .before = child};

    if (cascade_rule_action(rule, parent) == FK_SET_NULL)
        change.after = child_pointing_at(rule, child, NULL, cells);
    else if (parent->op == ROWS_UPDATE)
        change.after = child_following(rule, child, parent->after, cells);
    else
        change.op = ROWS_DELETE;
    return change;
}

/* Fails if the source may have changed other children of parent than these rows. */
static bool check_certain(const Cascades *c, const CascadeRule *rule, const Cell *parent,
                          const Rows *rows, Error *err)
{
    static const char hint[] =
        HINT_HEAL_OR_ACCEPT("lets it cascade, and may lose rows that the source kept");
    const char *oddity = cascade_rule_oddity(rule, parent);
    const char *child = rule->child->name;

    if (oddity && !tables_accept(c->tables, child, err, hint,
                                 "foreign key %s of %s %s, so its cascades cannot be told",
                                 rule->key->name, rule->child->name, oddity))
        return false;
    if (rows->count && rule->dropped &&
        !tables_accept(c->tables, child, err, hint,
                       "foreign key %s of %s was dropped, and no link says whether a change to "
                       "%s still cascaded",
                       rule->key->name, rule->child->name, rule->parent->name))
        return false;
    return !rows->may_be_others ||
           tables_accept(c->tables, child, err, hint,
                         "a row of %s differs from two rows of %s only by accents, and no link "
                         "says which one foreign key %s cascades from",
                         rule->child->name, rule->parent->name, rule->key->name);
}

static bool cascade(Cascades *c, Children *children, Change parent, Queue *queue, Error *err)
{
    const CascadeRule *rule = children->rule;
    Rows rows = {0};

    if (cascade_rule_action(rule, &parent) == FK_NO_ACTION ||
        !row_has_key(parent.before, rule->parent_columns) ||
        (parent.after && !row_changes(parent.before, parent.after, rule->parent_columns)))
        return true;

    bool ok = children_find(children, &parent, &rows, err) &&
              check_certain(c, rule, parent.before, &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++) {
        TableChange child = {
            rule->child, change_to_child(rule, &parent, rows.items[i], &c->pending->batch.cells)};

        add(c, child);
        ARRAY_PUSH(queue->items, queue->count, child);
    }
    free((void *)rows.items);
    return ok;
}

static bool lacks_parent_columns(const Family *family, const Change *change)
{
    for (size_t i = 0; i < family->count; i++) {
        const CascadeRule *rule = family->items[i].rule;
        if (cascade_rule_action(rule, change) != FK_NO_ACTION &&
            !row_has(change->before, rule->parent_columns))
            return true;
    }
    return false;
}

static bool keep_fetched(void *context, const Cell *row, Error *err)
{
    Fetch *fetch = context;

    (void)err;
    fetch->row = row_copy(fetch->table, row, fetch->cells);
    return true;
}

/* A before-image holds only the primary key, and a foreign key may point at other columns. */
static bool complete_before(Cascades *c, const Family *family, const Mapped *mapped, Change *change,
                            Error *err)
{
    Batch *batch = &c->pending->batch;
    const ColumnList *key = identity_key(&mapped->identity, change->before);
    Fetch fetch = {.table = mapped->table, .cells = &batch->cells, .row = change->before};

    if (!key || !lacks_parent_columns(family, change))
        return true;
    if (!pending_sync(c->pending, err) ||
        !batch->target->ops->read(batch->target, mapped->table, *key, change->before, 1,
                                  keep_fetched, &fetch, err))
        return false;
    change->before = fetch.row;
    return true;
}

/* For a change that is in the batch: makes those of its children, then of theirs, and so on. */
static bool cascade_down(Cascades *c, TableChange first, Error *err)
{
    Queue queue = {0};
    bool ok = true;

    ARRAY_PUSH(queue.items, queue.count, first);
    for (size_t i = 0; ok && i < queue.count; i++) {
        const Family *family = family_of(c, queue.items[i].mapped, err);

        ok = family != NULL;
        for (size_t j = 0; ok && j < family->count; j++)
            ok = cascade(c, &family->items[j], queue.items[i].change, &queue, err);
    }
    free(queue.items);
    return ok;
}

bool cascades_add(Cascades *c, TableChange first, Error *err)
{
    if (!c->exist || !first.change.before) {
        add(c, first);
        return true;
    }

    const Family *family = family_of(c, first.mapped, err);
    if (!family || !complete_before(c, family, first.mapped, &first.change, err))
        return false;
    add(c, first);
    return family->count == 0 || cascade_down(c, first, err);
}
