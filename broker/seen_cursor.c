#include "broker/seen_cursor.h"

#include <stdio.h>

#include "base/text.h"

static void note_place(SeenCursor *seen, const Cursor *cursor)
{
    snprintf(seen->link_id, sizeof seen->link_id, "%s", cursor->place.link_id);
    seen->position = position_format(cursor->place.commit);
}

static bool same_place(const Cursor *a, const Cursor *b)
{
    if (!a->generation || !b->generation)
        return a->generation == b->generation;
    return text_equal(a->place.link_id, b->place.link_id) &&
           position_equal(a->place.commit, b->place.commit) &&
           a->health.moved_ms == b->health.moved_ms;
}

bool seen_cursor_read(SeenCursor *seen, Target *target, bool *moved, Error *err)
{
    Arena arena = {0};
    Cursor cursor;

    *moved = false;
    if (!target->ops->connect(target, err) || !cursor_read(target, false, &arena, &cursor, err)) {
        arena_free(&arena);
        return false;
    }
    *moved = seen->was_read && !same_place(&cursor, &seen->cursor);
    arena_free(&seen->arena);
    *seen = (SeenCursor){
        .cursor = cursor, .arena = arena, .was_read = true, .changed = seen->changed || *moved};
    if (cursor.generation)
        note_place(seen, &cursor);
    return true;
}

void seen_cursor_note_commit(SeenCursor *seen, const Cursor *committed)
{
    seen->changed = true;
    note_place(seen, committed);
}

bool seen_cursor_annotate(SeenCursor *seen, Target *target, int64_t apply_delay_ms,
                          const char *diverged, Error *err)
{
    Cursor noted = seen->cursor;
    bool moved;

    if (!noted.generation || noted.promoted)
        return true;
    noted.policy.apply_delay_ms = apply_delay_ms;
    noted.health.diverged = diverged;
    if (noted.policy.apply_delay_ms == seen->cursor.policy.apply_delay_ms &&
        text_equal(noted.health.diverged, seen->cursor.health.diverged))
        return true;
    if (target->ops->begin(target, TX_WRITE, err) && cursor_write(target, &noted, err) &&
        target->ops->commit(target, err))
        return seen_cursor_read(seen, target, &moved, err);
    target->ops->rollback(target);
    return false;
}

void seen_cursor_describe_place(const SeenCursor *seen, Buffer *out)
{
    buffer_printf(out, "%.8s (%s)%s", seen->link_id, seen->position.text,
                  seen->stale ? ", or a later source commit" : "");
}

void seen_cursor_describe(const SeenCursor *seen, Buffer *out)
{
    if (*seen->link_id && (seen->changed || seen->stale)) {
        buffer_puts(out, "the target stands at ");
        seen_cursor_describe_place(seen, out);
    } else if (seen->stale) {
        buffer_puts(out, "the target is unchanged, unless its seed had just committed");
    } else {
        buffer_puts(out, "the target is unchanged");
    }
}

void seen_cursor_free(SeenCursor *seen)
{
    arena_free(&seen->arena);
}
