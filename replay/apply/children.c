#include "replay/apply/children.h"

#include "base/mem.h"
#include "replay/apply/collation.h"

/* Every key here is a row of the child table, with only the foreign key's columns in use. */
typedef struct Spelling {
    const Cell *key;
    struct Spelling *next;
} Spelling;

/* A read that looks for rows with one key. */
typedef struct {
    const CascadeRule *rule;
    const Cell *key;
    Arena *cells;
    Rows *rows;
} Search;

/* A read of the parent table, for a row that child belongs to. */
typedef struct {
    const CascadeRule *rule;
    const Cell *child;
    const Cell *sure_key, *possible_key; /* child, folded each way */
    const Cell *changed; /* what the parent in question has become, which is no other; or NULL */
    bool is_sure, is_possible;
} OwnerSearch;

static const Type *type_at(const CascadeRule *rule, size_t place)
{
    return &rule->child->table->columns[place].type;
}

Cell *child_pointing_at(const CascadeRule *rule, const Cell *child, const Cell *parent,
                        Arena *arena)
{
    size_t count = rule->child->table->column_count;
    Cell *row = child ? arena_copy(arena, child, count, sizeof *row)
                      : arena_alloc(arena, count, sizeof *row);

    for (size_t i = 0; i < rule->child_columns.count; i++) {
        Cell value = parent ? parent[rule->parent_columns.places[i]] : (Cell){.state = CELL_NULL};
        size_t place = rule->child_columns.places[i];

        if (value.state == CELL_SET && type_at(rule, place)->kind == TYPE_CHAR)
            value = collation_trim(value, arena);
        if (value.state != CELL_ABSENT)
            row[place] = value;
    }
    return row;
}

static bool is_loose(const CascadeRule *rule)
{
    for (size_t i = 0; i < rule->child_columns.count; i++)
        if (collation_is_loose(type_at(rule, rule->child_columns.places[i])))
            return true;
    return false;
}

static Cell *key_of(const CascadeRule *rule, const Cell *row, Arena *arena)
{
    Cell *key = arena_alloc(arena, rule->child->table->column_count, sizeof *key);

    for (size_t i = 0; i < rule->child_columns.count; i++)
        key[rule->child_columns.places[i]] = row[rule->child_columns.places[i]];
    return key;
}

static const Cell *folded(const CascadeRule *rule, const Cell *row, Likeness likeness, Arena *arena)
{
    Cell *key = key_of(rule, row, arena);

    for (size_t i = 0; i < rule->child_columns.count; i++) {
        size_t place = rule->child_columns.places[i];
        key[place] = collation_fold(key[place], type_at(rule, place), likeness, arena);
    }
    return key;
}

static const Cell *upper(const CascadeRule *rule, const Cell *folded_key, Arena *arena)
{
    Cell *key = key_of(rule, folded_key, arena);

    for (size_t i = 0; i < rule->child_columns.count; i++) {
        size_t place = rule->child_columns.places[i];
        key[place] = collation_upper(key[place], type_at(rule, place), arena);
    }
    return key;
}

/* folded_key was folded with the same likeness. */
static bool folds_to(const CascadeRule *rule, const Cell *row, const Cell *folded_key,
                     Likeness likeness)
{
    Arena arena = {0};
    bool alike = rows_agree(folded(rule, row, likeness, &arena), folded_key, rule->child_columns);

    arena_free(&arena);
    return alike;
}

void children_free(Children *c)
{
    map_free(&c->spellings);
    arena_free(&c->arena);
}

static void add_spelling(Children *c, const Cell *folded_key, const Cell *key)
{
    ColumnList columns = c->rule->child_columns;
    Buffer name = {0};

    row_pack(folded_key, columns, &name);
    Spelling *first = map_get(&c->spellings, buffer_slice(&name)), *known = first;
    while (known && !rows_agree(known->key, key, columns))
        known = known->next;
    if (!known) {
        Spelling added = {row_copy(c->rule->child->table, key, &c->arena), first};
        map_put(&c->spellings, buffer_slice(&name), arena_copy(&c->arena, &added, 1, sizeof added));
    }
    buffer_free(&name);
}

void children_note(Children *c, const Cell *row)
{
    const CascadeRule *rule = c->rule;
    Arena arena = {0};

    if (c->state != SPELLINGS_KNOWN || !row_has_key(row, rule->child_columns))
        return;

    const Cell *lower = folded(rule, row, LIKENESS_POSSIBLE, &arena);
    if (!rows_agree(row, lower, rule->child_columns) &&
        !rows_agree(row, upper(rule, lower, &arena), rule->child_columns))
        add_spelling(c, lower, key_of(rule, row, &arena));
    arena_free(&arena);
    if (c->arena.size_bytes > c->pending->batch_bytes) {
        children_free(c);
        c->state = SPELLINGS_TOO_MANY;
    }
}

static bool note_row(void *context, const Cell *row, Error *err)
{
    (void)err;
    children_note(context, row);
    return true;
}

static bool learn_spellings(Children *c, Error *err)
{
    if (c->state == SPELLINGS_TOO_MANY ||
        (c->state == SPELLINGS_KNOWN && c->rollbacks == c->pending->rollbacks))
        return true;
    c->state = SPELLINGS_KNOWN;
    c->rollbacks = c->pending->rollbacks;
    return target_read_all(c->pending->batch.target, c->rule->child->table, note_row, c, err);
}

static bool keep_row(void *context, const Cell *row, Error *err)
{
    Search *s = context;

    (void)err;
    ARRAY_PUSH(s->rows->items, s->rows->count, row_copy(s->rule->child->table, row, s->cells));
    return true;
}

/* A target may pad, too, and then one row would answer to two spellings. */
static bool keep_if_spelled_so(void *context, const Cell *row, Error *err)
{
    const Search *s = context;

    return !rows_agree(row, s->key, s->rule->child_columns) || keep_row(context, row, err);
}

static bool keep_if_alike(void *context, const Cell *row, Error *err)
{
    const Search *s = context;

    return !folds_to(s->rule, row, s->key, LIKENESS_POSSIBLE) || keep_row(context, row, err);
}

static bool look_up(const Children *c, const Cell *key, RowVisitor keep, Rows *out, Error *err)
{
    Batch *batch = &c->pending->batch;
    Search search = {.rule = c->rule, .key = key, .cells = &batch->cells, .rows = out};

    return batch->target->ops->read(batch->target, c->rule->child->table, c->rule->child_columns,
                                    key, 0, keep, &search, err);
}

static bool look_up_spellings(const Children *c, const Cell *lower, Rows *out, Error *err)
{
    ColumnList columns = c->rule->child_columns;
    Arena arena = {0};
    Buffer name = {0};
    const Cell *capitals = upper(c->rule, lower, &arena);
    bool ok = look_up(c, lower, keep_if_spelled_so, out, err);

    if (ok && !rows_agree(capitals, lower, columns))
        ok = look_up(c, capitals, keep_if_spelled_so, out, err);
    row_pack(lower, columns, &name);
    for (const Spelling *s = map_get(&c->spellings, buffer_slice(&name)); ok && s; s = s->next)
        ok = look_up(c, s->key, keep_if_spelled_so, out, err);
    buffer_free(&name);
    arena_free(&arena);
    return ok;
}

static bool find_alike(Children *c, const Cell *key, Rows *out, Error *err)
{
    Arena *cells = &c->pending->batch.cells;
    Search search = {.rule = c->rule,
                     .key = folded(c->rule, key, LIKENESS_POSSIBLE, cells),
                     .cells = cells,
                     .rows = out};

    if (!learn_spellings(c, err))
        return false;
    if (c->state == SPELLINGS_KNOWN)
        return look_up_spellings(c, search.key, out, err);
    return target_read_all(c->pending->batch.target, c->rule->child->table, keep_if_alike, &search,
                           err);
}

static bool note_if_owner(void *context, const Cell *row, Error *err)
{
    OwnerSearch *s = context;
    Arena arena = {0};

    (void)err;
    if (s->changed && rows_agree(row, s->changed, s->rule->parent_columns))
        return true;
    const Cell *key = child_pointing_at(s->rule, NULL, row, &arena);
    s->is_sure |= folds_to(s->rule, key, s->sure_key, LIKENESS_SURE);
    s->is_possible |= folds_to(s->rule, key, s->possible_key, LIKENESS_POSSIBLE);
    arena_free(&arena);
    return true;
}

/* A row that differs from key by an accent had some parent at the source. It was key's, unless the
 * collation tells the two apart, and then the parent table still has the other. If that one differs
 * by an accent too, either may be the parent. */
static bool drop_others_children(const Children *c, const Cell *key, const Cell *changed,
                                 Rows *rows, Error *err)
{
    const CascadeRule *rule = c->rule;
    Arena *cells = &c->pending->batch.cells;
    const Cell *sure_key = folded(rule, key, LIKENESS_SURE, cells);
    OwnerSearch owner = {0};
    size_t kept = 0;

    for (size_t i = 0; i < rows->count; i++) {
        const Cell *row = rows->items[i];
        bool is_sure = folds_to(rule, row, sure_key, LIKENESS_SURE);

        if (!is_sure && !(owner.child && rows_agree(owner.child, row, rule->child_columns))) {
            owner = (OwnerSearch){.rule = rule,
                                  .child = row,
                                  .sure_key = folded(rule, row, LIKENESS_SURE, cells),
                                  .possible_key = folded(rule, row, LIKENESS_POSSIBLE, cells),
                                  .changed = changed};
            if (!target_read_all(c->pending->batch.target, rule->parent->table, note_if_owner,
                                 &owner, err))
                return false;
        }
        if (!is_sure && owner.is_sure)
            continue;
        rows->items[kept++] = row;
        rows->may_be_others |= !is_sure && owner.is_possible;
    }
    rows->count = kept;
    return true;
}

/* A target may refuse even to look for a label that the column lacks. */
static bool child_can_hold(const CascadeRule *rule, const Cell *key)
{
    for (size_t i = 0; i < rule->child_columns.count; i++) {
        size_t place = rule->child_columns.places[i];
        const Type *type = type_at(rule, place);

        if (type->kind == TYPE_ENUM && key[place].size &&
            !names_contain(type->labels, key[place].data))
            return false;
    }
    return true;
}

bool children_find(Children *c, const Change *parent, Rows *out, Error *err)
{
    const Cell *key = child_pointing_at(c->rule, NULL, parent->before, &c->pending->batch.cells);

    if (!child_can_hold(c->rule, key))
        return true;
    if (!pending_sync(c->pending, err))
        return false;
    if (!is_loose(c->rule))
        return look_up(c, key, keep_row, out, err);
    return find_alike(c, key, out, err) && drop_others_children(c, key, parent->after, out, err);
}
