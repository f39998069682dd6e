#include "broker/standing.h"

#include <stdio.h>

#include "base/text.h"

static void note_place(Standing *standing, const Cursor *cursor)
{
    snprintf(standing->link_id, sizeof standing->link_id, "%s", cursor->link_id);
    standing->position = position_format(cursor->commit);
}

static bool same_place(const Cursor *a, const Cursor *b)
{
    if (!a->generation || !b->generation)
        return a->generation == b->generation;
    return text_equal(a->link_id, b->link_id) && position_equal(a->commit, b->commit) &&
           a->moved_ms == b->moved_ms;
}

bool standing_read(Standing *standing, Target *target, bool *moved, Error *err)
{
    Arena arena = {0};
    Cursor cursor;

    *moved = false;
    if (!target->ops->connect(target, err) || !cursor_read(target, false, &arena, &cursor, err)) {
        arena_free(&arena);
        return false;
    }
    *moved = standing->seen && !same_place(&cursor, &standing->cursor);
    arena_free(&standing->arena);
    *standing = (Standing){
        .cursor = cursor, .arena = arena, .seen = true, .changed = standing->changed || *moved};
    if (cursor.generation)
        note_place(standing, &cursor);
    return true;
}

void standing_note_commit(Standing *standing, const Cursor *committed)
{
    standing->changed = true;
    note_place(standing, committed);
}

bool standing_annotate(Standing *standing, Target *target, int64_t apply_delay_ms,
                       const char *diverged, Error *err)
{
    Cursor noted = standing->cursor;
    bool moved;

    if (!noted.generation || noted.promoted)
        return true;
    noted.apply_delay_ms = apply_delay_ms;
    noted.diverged = diverged;
    if (noted.apply_delay_ms == standing->cursor.apply_delay_ms &&
        text_equal(noted.diverged, standing->cursor.diverged))
        return true;
    if (target->ops->begin(target, TX_WRITE, err) && cursor_write(target, &noted, err) &&
        target->ops->commit(target, err))
        return standing_read(standing, target, &moved, err);
    target->ops->rollback(target);
    return false;
}

void standing_describe_place(const Standing *standing, Buffer *out)
{
    buffer_printf(out, "%.8s (%s)%s", standing->link_id, standing->position.text,
                  standing->stale ? ", or a later source commit" : "");
}

void standing_describe(const Standing *standing, Buffer *out)
{
    if (*standing->link_id && (standing->changed || standing->stale)) {
        buffer_puts(out, "the target stands at ");
        standing_describe_place(standing, out);
    } else if (standing->stale) {
        buffer_puts(out, "the target is unchanged, unless its seed had just committed");
    } else {
        buffer_puts(out, "the target is unchanged");
    }
}

void standing_free(Standing *standing)
{
    arena_free(&standing->arena);
}
