/* What the chain describes and the database lacks. The catalog says what is missing; the layout, or
 * a note from the time that the server refused it, says why. */
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/views.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/notes.h"
#include "replay/target/mysql/objects.h"

enum { NOTE_KIND, NOTE_NAME, NOTE_TEXT, NOTE_WIDTH };

typedef struct {
    Mydb *db;
    bool is_prepared;
    Names notes;
    Arena *arena;
    LeftOutList *out;
} Listing;

/* Lists it with the reason that was noted, or else with fallback, unless that is NULL. */
static void add_missing(Listing *l, const char *kind, const Table *table, const char *name,
                        const char *fallback)
{
    const char *full_name = table ? arena_printf(l->arena, "%s.%s", table->name, name) : name;
    const char *reason = fallback;

    for (size_t i = 0; i < l->notes.count; i += NOTE_WIDTH)
        if (text_equal(l->notes.items[i + NOTE_KIND], kind) &&
            text_equal(l->notes.items[i + NOTE_NAME], full_name))
            reason = l->notes.items[i + NOTE_TEXT];
    if (reason)
        left_out_add(l->out, kind, table, name, reason, l->arena);
}

static bool list_table(Listing *l, const Table *table, Arena *arena, Error *err)
{
    MydbLayout layout;
    MydbPart *missing;
    size_t count;
    Names stored = {0};

    if (!mydb_layout(l->db, table, arena, &layout, err))
        return err->kind == ERROR_REFUSED;
    /* The operator may have made by hand what we could not translate. */
    for (size_t i = 0; i < layout.notes.count; i++) {
        const LeftOut *item = &layout.notes.items[i];
        const char *name = notes_part_name(item, table);

        if (!mydb_list_parts(l->db, table->name, item->kind, arena, &stored, err))
            return false;
        if (!mydb_find_name(stored, name) &&
            !(l->is_prepared && text_equal(item->kind, LOST_CHARACTER)))
            left_out_add(l->out, item->kind, table, name, item->reason, l->arena);
    }
    if (!mydb_missing_parts(l->db, table, &layout, arena, &missing, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        add_missing(l, mydb_part_kind(&missing[i]), table, missing[i].name,
                    missing[i].kind == PART_CHECK ? BROKEN_BY_ROWS ", or it was dropped here"
                                                  : NOT_IN_TARGET);

    /* A foreign key waits for finish, so it counts as left out only once that has tried. */
    if (table->foreign_key_count && l->notes.count &&
        !mydb_list_parts(l->db, table->name, "foreign key", arena, &stored, err))
        return false;
    for (size_t i = 0; i < table->foreign_key_count && l->notes.count; i++)
        if (!mydb_find_name(stored, table->foreign_keys[i].name))
            add_missing(l, "foreign key", table, table->foreign_keys[i].name, NULL);
    return true;
}

bool mydb_list_left_out(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                        Error *err)
{
    Listing l = {
        .db = mydb_of(target), .is_prepared = schema->prepared, .arena = arena, .out = out};
    Arena scratch = {0};
    Names existing = {0};
    bool ok = mydb_read_notes(l.db, arena, &l.notes, err);

    for (size_t i = 0; ok && i < schema->table_count; i++) {
        ok = list_table(&l, &schema->tables[i], &scratch, err);
        arena_free(&scratch);
    }
    ok = ok && (schema->view_count == 0 || mydb_list_tables(l.db, "%", &scratch, &existing, err));
    ViewDrafts views = views_translate(schema, NULL, DIALECT_MYSQL, &scratch);
    for (size_t i = 0; ok && i < views.count; i++) {
        const ViewDraft *view = &views.items[i];

        if (!mydb_table_is_among(l.db, existing, view->name))
            add_missing(&l, "view", NULL, view->name,
                        view->obstacle ? view->obstacle : NOT_IN_TARGET);
    }
    /* A trigger's note is erased when it is put back. */
    for (size_t i = 0; ok && i < l.notes.count; i += NOTE_WIDTH)
        if (text_equal(l.notes.items[i + NOTE_KIND], "trigger"))
            left_out_add(out, "trigger", NULL, l.notes.items[i + NOTE_NAME],
                         arena_printf(arena, "it is still in tailrace_held: %s",
                                      l.notes.items[i + NOTE_TEXT]),
                         arena);
    arena_free(&scratch);
    return ok;
}
