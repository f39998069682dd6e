/* What the chain describes and the file lacks. */
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/views.h"
#include "replay/target/sqlite/constraints.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"

/* Whether the operator has made by hand something that the layout leaves out. */
static bool is_made(Sqlite *lite, const Table *table, const char *definition, const LeftOut *item,
                    Arena *arena, bool *out, Error *err)
{
    const char *name = notes_part_name(item, table), *index;
    Names found;
    bool unique;

    *out = (text_equal(item->kind, "check") && sqlite_declares_name(definition, name)) ||
           (text_equal(item->kind, LOST_CHARACTER) && !sqlite_is_our_definition(definition));
    if (text_equal(item->kind, "default")) {
        if (!sqlite_query(
                lite, arena, &found, err,
                "SELECT 1 FROM pragma_table_info(%Q) WHERE name = %Q AND dflt_value IS NOT NULL",
                table->name, name))
            return false;
        *out = found.count > 0;
    } else if (text_equal(item->kind, "index") || text_equal(item->kind, "unique key")) {
        if (!sqlite_find_index(lite, table->name, sqlite_index_name(lite, table, name, arena),
                               arena, &index, &unique, err))
            return false;
        *out = index && (unique || text_equal(item->kind, "index"));
    }
    return true;
}

static bool list_table(Sqlite *lite, const Schema *schema, const Table *table,
                       const char *definition, Arena *arena, LeftOutList *out, Error *err)
{
    Arena scratch = {0};
    SqliteLayout layout = {0};
    const char *index;
    bool ok = true, made, unique;

    /* A table that has no layout was made by hand, and has only what the operator gave it. */
    sqlite_layout(lite, table, &scratch, &layout, err);
    for (const LeftOut *item = layout.notes.items;
         ok && item && item < layout.notes.items + layout.notes.count; item++) {
        ok = is_made(lite, table, definition, item, &scratch, &made, err);
        if (ok && !made)
            left_out_add(out, item->kind, table, notes_part_name(item, table), item->reason, arena);
    }
    for (size_t i = 0; ok && i < layout.index_count; i++) {
        ok = sqlite_find_index(lite, layout.name, layout.indexes[i].name, &scratch, &index, &unique,
                               err);
        if (ok && !index)
            left_out_add(out, "index", table, layout.indexes[i].source_name, NOT_IN_TARGET, arena);
    }
    for (size_t i = 0; ok && i < layout.constraint_count; i++) {
        const SqliteConstraint *constraint = &layout.constraints[i];

        if (sqlite_declares(definition, constraint))
            continue;
        const char *reason = constraint->key
                                 ? layout_foreign_key_obstacle(&lite->format->abilities, schema,
                                                               table, constraint->key, &scratch)
                                 : NULL;
        if (!reason)
            reason = sqlite_is_our_definition(definition) ? BROKEN_BY_ROWS : NOT_IN_TARGET;
        left_out_add(out, constraint->kind, table, constraint->name, reason, arena);
    }
    arena_free(&scratch);
    return ok;
}

bool sqlite_list_left_out(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                          Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Map definitions = {0};

    if (lite->format->abilities.rows_only)
        return true;
    bool ok = sqlite_refresh(lite, err) && sqlite_read_definitions(lite, &definitions, err);
    for (size_t i = 0; ok && i < schema->table_count; i++) {
        const char *definition = map_get(&definitions, slice_of(schema->tables[i].name));

        ok = !definition ||
             list_table(lite, schema, &schema->tables[i], definition, arena, out, err);
    }

    ViewDrafts views = views_translate(schema, NULL, DIALECT_SQLITE, &definitions.keys);
    for (const ViewDraft *view = views.items; ok && view < views.items + views.count; view++) {
        if (map_get(&definitions, slice_of(view->name)))
            continue;
        /* Trying the query tells why it was not made. */
        const char *reason = view->obstacle ? view->obstacle : NOT_IN_TARGET;
        if (view->sql && !sqlite_run(lite, err, "SELECT * FROM (%s) LIMIT 0", view->sql))
            reason = err->message;
        left_out_add(out, "view", NULL, view->name, reason, arena);
    }
    map_free(&definitions);
    return ok;
}
