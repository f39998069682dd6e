#include "replay/target/common/union_views.h"

#include "base/text.h"
#include "base/utf8.h"

enum {
    UNION_TERMS = 200,   /* SQLite takes 500 in one UNION, so a longer one is nested */
    NAME_STEM_BYTES = 58 /* MySQL takes names of 64 characters */
};

static const char *own_rows_name(const char *name, Arena *arena)
{
    Slice stem = utf8_cut(slice_of(name), NAME_STEM_BYTES);

    return arena_printf(arena, "%.*s__only", (int)stem.size, stem.data);
}

/* The result is no parent, so it passes unchanged if a driver calls its own operations. */
static const Table *own_rows(const Table *table, Arena *arena)
{
    if (!table->is_parent)
        return table;

    Table *own = arena_copy(arena, table, 1, sizeof *table);
    own->name = own_rows_name(table->name, arena);
    own->is_parent = false;
    return own;
}

/* Both SQLite and MySQL take names in backticks. While a change is half made, a child may lack one
 * of its parent's columns. */
static void put_select(const Table *parent, const Table *table, const char *name, Buffer *sql)
{
    for (size_t i = 0; i < parent->column_count; i++) {
        buffer_puts(sql, i ? ", " : "SELECT ");
        buffer_puts(sql, table_column(table, parent->columns[i].name) < 0 ? "NULL AS " : "");
        text_quote(slice_of(parent->columns[i].name), '`', sql);
    }
    buffer_puts(sql, " FROM ");
    text_quote(slice_of(name), '`', sql);
}

/* A child that is a parent too is read through its own view. */
static const char *union_of(const Table *parent, const Schema *schema, Arena *arena)
{
    Buffer sql = {0};
    size_t terms = 0;

    put_select(parent, parent, own_rows_name(parent->name, arena), &sql);
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++) {
        if (!t->parent || !text_equal(t->parent, parent->name))
            continue;
        if (++terms % UNION_TERMS == 0 && terms > UNION_TERMS)
            buffer_printf(&sql, ") AS part%zu", terms / UNION_TERMS);
        buffer_puts(&sql, terms % UNION_TERMS == 0 ? " UNION ALL SELECT * FROM (" : " UNION ALL ");
        put_select(parent, t, t->name, &sql);
    }
    buffer_puts(&sql, terms >= UNION_TERMS ? ") AS last_part" : "");
    return arena_take(arena, &sql);
}

/* A foreign key cannot point at a view. One that points at a parent with a key checks only the
 * parent's own rows, as at the source; a partitioned table has no key here. */
static void point_keys_at_own_rows(Table *table, const Schema *schema, Arena *arena)
{
    ForeignKey *keys = arena_alloc(arena, table->foreign_key_count, sizeof *keys);
    size_t count = 0;

    for (size_t i = 0; i < table->foreign_key_count; i++) {
        ForeignKey key = table->foreign_keys[i];
        const Table *parent = schema_table(schema, key.parent_schema, key.parent_table);

        if (parent && parent->is_parent)
            key.parent_table = own_rows_name(parent->name, arena);
        if (!parent || !parent->is_parent || parent->primary_key || parent->index_count)
            keys[count++] = key;
    }
    table->foreign_keys = keys;
    table->foreign_key_count = count;
}

const Schema *union_views_lay_out(const Target *target, const Schema *schema, Arena *arena)
{
    size_t parent_count = 0;

    for (size_t i = 0; target->driver_ops && i < schema->table_count; i++)
        parent_count += schema->tables[i].is_parent;
    if (parent_count == 0)
        return schema;

    Schema *out = arena_copy(arena, schema, 1, sizeof *schema);
    Table *tables = arena_alloc(arena, schema->table_count, sizeof *tables);
    View *views = arena_alloc(arena, parent_count + schema->view_count, sizeof *views);

    out->tables = tables;
    out->views = views;
    out->view_count = 0;
    for (size_t i = 0; i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];

        tables[i] = *own_rows(table, arena);
        point_keys_at_own_rows(&tables[i], schema, arena);
        if (table->is_parent)
            views[out->view_count++] = (View){.schema = table->schema,
                                              .name = table->name,
                                              .definition = union_of(table, schema, arena),
                                              .is_portable = true};
    }
    for (size_t i = 0; i < schema->view_count; i++)
        views[out->view_count++] = schema->views[i];
    return out;
}

static bool write_rows(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    Arena arena = {0};
    RowSet *own = NULL;

    for (size_t i = 0; i < count; i++) {
        if (!sets[i].table->is_parent)
            continue;
        own = own ? own : arena_copy(&arena, sets, count, sizeof *sets);
        own[i].table = own_rows(sets[i].table, &arena);
    }
    bool ok = target->driver_ops->write(target, own ? own : sets, count, fault, err);
    arena_free(&arena);
    return ok;
}

static bool read_rows(Target *target, const Table *table, ColumnList match, const Cell *like,
                      size_t limit, RowVisitor visit, void *context, Error *err)
{
    Arena arena = {0};
    bool ok = target->driver_ops->read(target, own_rows(table, &arena), match, like, limit, visit,
                                       context, err);

    arena_free(&arena);
    return ok;
}

/* A name that is no table's may be a parent's. */
static bool describe(Target *target, const char *schema, const char *name, Dialect source,
                     Arena *arena, const Table **out, Error *err)
{
    const TargetOps *ops = target->driver_ops;

    if (!ops->describe(target, schema, name, source, arena, out, err))
        return false;
    if (*out || source != DIALECT_POSTGRES)
        return true;
    if (!ops->describe(target, schema, own_rows_name(name, arena), source, arena, out, err))
        return false;
    if (*out) {
        Table *parent = arena_copy(arena, *out, 1, sizeof *parent);

        parent->name = arena_strdup(arena, name);
        parent->is_parent = true;
        *out = parent;
    }
    return true;
}

static bool has_rows(Target *target, const Table *table, bool *out, Error *err)
{
    Arena arena = {0};
    bool ok = target->driver_ops->has_rows(target, own_rows(table, &arena), out, err);

    arena_free(&arena);
    return ok;
}

static bool migrate_plainly(Target *target, const Schema *from, const Schema *to, Error *err)
{
    return target->driver_ops->migrate(target, from, to, (Sequences){0}, &(Fault){0}, err);
}

/* Gives the table at place in has another name. Whatever has the new name is a view of ours, and
 * goes first. Returns the schema that the driver then has. */
static const Schema *move_rows(Target *target, const Schema *has, size_t place, const char *name,
                               Arena *arena, Error *err)
{
    const Table *table = &has->tables[place];
    const Rename rename = {RENAME_TABLE, table->schema, table->name, "", table->name, name};
    Schema *cleared = arena_copy(arena, has, 1, sizeof *has);
    View *views = arena_alloc(arena, has->view_count, sizeof *views);

    cleared->views = views;
    cleared->view_count = 0;
    for (size_t i = 0; i < has->view_count; i++)
        if (!text_equal(has->views[i].name, name))
            views[cleared->view_count++] = has->views[i];
    if ((cleared->view_count < has->view_count && !migrate_plainly(target, has, cleared, err)) ||
        !target->driver_ops->rename(target, cleared, &rename, true, err))
        return NULL;
    return renames_apply(cleared, (Renames){&rename, 1}, arena);
}

/* A table that becomes a parent, or stops being one, keeps its rows under its other name. */
static bool migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                    Fault *fault, Error *err)
{
    Arena arena = {0};
    const Schema *has = union_views_lay_out(target, from, &arena);
    const Schema *wanted = union_views_lay_out(target, to, &arena);
    bool has_parents = has != from || wanted != to;

    for (size_t i = 0; has && has_parents && i < from->table_count; i++) {
        const Table *now = schema_table(to, from->tables[i].schema, from->tables[i].name);

        if (now && now->is_parent != from->tables[i].is_parent)
            has = move_rows(target, has, i, own_rows(now, &arena)->name, &arena, err);
    }
    bool ok = has && target->driver_ops->migrate(target, has, wanted, sequences, fault, err);
    arena_free(&arena);
    return ok;
}

static bool rename_part(Target *target, const Schema *schema, const Rename *rename,
                        bool name_lives_on, Error *err)
{
    Arena arena = {0};
    const Schema *has = union_views_lay_out(target, schema, &arena);
    const Table *table = schema_table(schema, rename->schema, rename->table);
    Rename own = *rename;

    if (table->is_parent)
        own.table = own_rows_name(table->name, &arena);
    if (table->is_parent && rename->kind == RENAME_TABLE) {
        own.from = own.table;
        own.to = own_rows_name(rename->to, &arena);
    }
    bool ok = target->driver_ops->rename(target, has, &own, name_lives_on, err);
    /* Our views still have the old names in them. */
    if (ok && (table->is_parent || table->parent))
        ok = migrate_plainly(
            target, renames_apply(has, (Renames){&own, 1}, &arena),
            union_views_lay_out(target, renames_apply(schema, (Renames){rename, 1}, &arena),
                                &arena),
            err);
    arena_free(&arena);
    return ok;
}

static bool finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                   Arena *arena, SequenceMoves *out, Error *err)
{
    Sequence *own = arena_copy(arena, sequences.items, sequences.count, sizeof *own);
    const Schema *has = union_views_lay_out(target, schema, arena);

    for (size_t i = 0; has != schema && i < sequences.count; i++) {
        const Table *owner = schema_table(schema, own[i].schema, own[i].owner_table);

        if (owner)
            own[i].owner_table = own_rows(owner, arena)->name;
    }
    return target->driver_ops->finish(target, has, (Sequences){own, sequences.count}, margin, arena,
                                      out, err);
}

static bool list_left_out(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                          Error *err)
{
    Arena scratch = {0};
    bool ok = target->driver_ops->list_left_out(
        target, union_views_lay_out(target, schema, &scratch), arena, out, err);

    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (t->is_parent)
            left_out_add(out, "partitioning", NULL, t->name,
                         arena_printf(&scratch,
                                      "it is a view over its children and %s, and takes no writes",
                                      own_rows_name(t->name, &scratch)),
                         arena);
    arena_free(&scratch);
    return ok;
}

void union_views_install(Target *target)
{
    static TargetOps by_dialect[DIALECT_SQLITE + 1];
    TargetOps *ops = &by_dialect[target->dialect];

    /* Another thread may be using them already, with another target of this kind. */
    if (!ops->write) {
        *ops = *target->ops;
        ops->write = write_rows;
        ops->read = read_rows;
        ops->describe = describe;
        ops->has_rows = has_rows;
        ops->migrate = migrate;
        ops->rename = rename_part;
        ops->finish = finish;
        ops->list_left_out = list_left_out;
    }
    target->driver_ops = target->ops;
    target->ops = ops;
}
