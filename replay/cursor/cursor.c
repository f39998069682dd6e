#include "replay/cursor/cursor.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <jansson.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/schema/relax.h"

typedef enum { AS_TEXT, AS_FLAG, AS_NUMBER, AS_NAMES, AS_DIGEST } Form;

#define MEMBER(name, form, member)           \
    {                                        \
        name, form, offsetof(Cursor, member) \
    }

/* The members of the stored JSON. Every release reads these names, so none may change, and one
 * that is added needs a default for the cursors that lack it. */
static const struct {
    const char *name;
    Form form;
    size_t offset;
} members[] = {
    MEMBER("origin", AS_TEXT, origin),
    MEMBER("source_engine", AS_TEXT, source_engine),
    MEMBER("system", AS_TEXT, system),
    MEMBER("signed", AS_FLAG, is_signed),
    MEMBER("verified", AS_FLAG, verified),
    MEMBER("link_id", AS_TEXT, link_id),
    MEMBER("link_key", AS_TEXT, link_key),
    MEMBER("link_created_ns", AS_NUMBER, link_created_ns),
    MEMBER("link_is_full", AS_FLAG, link_is_full),
    MEMBER("link_unfinished", AS_FLAG, link_unfinished),
    MEMBER("link_chunks", AS_NUMBER, link_chunks),
    MEMBER("bookmark_chunk", AS_NUMBER, bookmark.chunk),
    MEMBER("bookmark_record", AS_NUMBER, bookmark.record),
    MEMBER("bookmark_digest", AS_DIGEST, bookmark.digest),
    MEMBER("schema_created_ns", AS_NUMBER, schema_created_ns),
    MEMBER("schema_digest", AS_TEXT, schema_digest),
    MEMBER("tightening", AS_FLAG, tightening),
    MEMBER("end_engine", AS_TEXT, end.engine),
    MEMBER("end_token", AS_TEXT, end.token),
    MEMBER("commit_engine", AS_TEXT, commit.engine),
    MEMBER("commit_token", AS_TEXT, commit.token),
    MEMBER("floor_engine", AS_TEXT, floor.position.engine),
    MEMBER("floor_token", AS_TEXT, floor.position.token),
    MEMBER("floor_inclusive", AS_FLAG, floor.inclusive),
    MEMBER("next_link_unsure", AS_FLAG, next_link_unsure),
    MEMBER("moved_ms", AS_NUMBER, moved_ms),
    MEMBER("apply_delay_ms", AS_NUMBER, apply_delay_ms),
    MEMBER("diverged", AS_TEXT, diverged),
    MEMBER("include", AS_NAMES, filter.include),
    MEMBER("exclude", AS_NAMES, filter.exclude),
    MEMBER("accepted_gaps", AS_NAMES, accepted_gaps),
    MEMBER("hand_made", AS_NAMES, hand_made),
    MEMBER("altered", AS_NAMES, altered),
    MEMBER("relaxed", AS_NAMES, relaxed),
    MEMBER("retired_columns", AS_NAMES, retired_columns),
    MEMBER("warnings", AS_NAMES, warnings),
    MEMBER("sequences", AS_TEXT, sequences),
};

static bool read_names(const json_t *list, Arena *arena, Names *out)
{
    size_t count = json_array_size(list);
    const char **items = arena_alloc(arena, count, sizeof *items);

    for (size_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text)
            return false;
        items[i] = arena_strdup(arena, text);
    }
    *out = (Names){items, count};
    return json_is_array(list);
}

static bool read_member(const json_t *value, Form form, Arena *arena, void *out)
{
    const char *text = json_string_value(value);

    switch (form) {
    case AS_TEXT:
        *(const char **)out = arena_strdup(arena, text ? text : "");
        return text;
    case AS_DIGEST:
        snprintf(out, sizeof((Bookmark){0}).digest, "%s", text ? text : "");
        return text;
    case AS_FLAG:
        *(bool *)out = json_is_true(value);
        return json_is_boolean(value);
    case AS_NUMBER:
        *(int64_t *)out = json_integer_value(value);
        return json_is_integer(value);
    default:
        return read_names(value, arena, out);
    }
}

/* Returns the name of the first member that is missing or malformed, or NULL. */
static const char *read_members(const json_t *state, Arena *arena, Cursor *out)
{
    for (size_t i = 0; i < ARRAY_LEN(members); i++)
        if (!read_member(json_object_get(state, members[i].name), members[i].form, arena,
                         (char *)out + members[i].offset))
            return members[i].name;
    return NULL;
}

/* A message that was cut, or a glob from the command line, need not be valid UTF-8. */
static json_t *string_of(const char *text)
{
    json_t *value = json_string(text);
    Buffer escaped = {0};

    if (value)
        return value;
    text_printable(slice_of(text), &escaped);
    value = json_string(buffer_text(&escaped));
    buffer_free(&escaped);
    return value;
}

static json_t *write_member(const void *member, Form form)
{
    if (form == AS_FLAG)
        return json_boolean(*(const bool *)member);
    if (form == AS_NUMBER)
        return json_integer(*(const int64_t *)member);
    if (form != AS_NAMES) {
        const char *text = form == AS_DIGEST ? member : *(const char *const *)member;
        return string_of(text ? text : "");
    }

    const Names *names = member;
    json_t *list = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_array_append_new(list, string_of(names->items[i]));
    return list;
}

bool cursor_read(Target *target, bool with_schema, Arena *arena, Cursor *out, Error *err)
{
    CursorRow row = {0};

    *out = (Cursor){0};
    if (!target->ops->read_cursor(target, with_schema, arena, &row, err))
        return false;
    if (row.generation == 0)
        return true;
    if (row.format_version != CURSOR_FORMAT_VERSION)
        return FAIL(err, ERROR_REFUSED, "upgrade tailrace",
                    "the cursor in %s has format %d, and this release reads format %d",
                    target->name, row.format_version, CURSOR_FORMAT_VERSION);

    json_t *state = json_loads(row.state, 0, NULL);
    const char *invalid = read_members(state, arena, out);
    json_decref(state);
    if (invalid)
        return FAIL(err, ERROR_REFUSED,
                    "drop tailrace_cursor and tailrace_schema, then follow with --reseed --yes",
                    "the cursor in %s is damaged: it has no valid \"%s\"", target->name, invalid);
    out->generation = row.generation;
    out->promoted = row.promoted;
    out->schema = with_schema ? row.schema : NULL;
    return true;
}

CursorRow cursor_to_row(const Cursor *cursor, Arena *arena)
{
    json_t *state = json_object();

    for (size_t i = 0; i < ARRAY_LEN(members); i++)
        json_object_set_new(
            state, members[i].name,
            write_member((const char *)cursor + members[i].offset, members[i].form));

    size_t size = json_dumpb(state, NULL, 0, JSON_COMPACT);
    char *text = arena_alloc(arena, size + 1, 1);
    json_dumpb(state, text, size, JSON_COMPACT);
    json_decref(state);
    return (CursorRow){
        .format_version = CURSOR_FORMAT_VERSION,
        .generation = cursor->generation + 1,
        .promoted = cursor->promoted,
        .link_id = cursor->link_id,
        .position = arena_strdup(arena, position_format(cursor->commit).text),
        .state = text,
        .schema = cursor->schema,
    };
}

bool cursor_write(Target *target, const Cursor *cursor, Error *err)
{
    Arena arena = {0};
    CursorRow row = cursor_to_row(cursor, &arena);
    bool ok = target->ops->write_cursor(target, &row, err);

    arena_free(&arena);
    return ok;
}

Anchor cursor_anchor(const Cursor *cursor)
{
    if (cursor->generation == 0)
        return (Anchor){.kind = FROM_NEWEST_FULL, .id = "", .key = ""};
    return (Anchor){.kind = FROM_LINK,
                    .id = cursor->link_id,
                    .key = cursor->link_key,
                    .created_ns = cursor->link_created_ns,
                    .must_be_signed = cursor->is_signed};
}

Anchor cursor_anchor_at_start(const Cursor *cursor)
{
    return (Anchor){.kind = FROM_START, .id = "", .key = "", .must_be_signed = cursor->is_signed};
}

const Schema *cursor_schema(const Cursor *cursor, Arena *arena, Error *err)
{
    Dialect dialect;

    if (!cursor->schema || !schema_dialect(cursor->source_engine, &dialect)) {
        error_set(err, ERROR_REFUSED, "follow with --reseed --yes",
                  "the target's cursor holds no schema that this release can read");
        return NULL;
    }
    const Schema *schema = schema_parse(cursor->schema, dialect, arena, err);
    if (!schema)
        return NULL;
    return relax_schema(filter_schema(&cursor->filter, schema, arena), cursor->relaxed, arena);
}

void cursor_move_to(Cursor *cursor, const Link *link, Arena *arena)
{
    PositionText system = position_system(link->end);

    cursor->link_id = link->id;
    cursor->link_key = link->key;
    cursor->link_created_ns = link->created_ns;
    cursor->link_is_full = link->is_full;
    cursor->link_unfinished = false;
    cursor->link_chunks = link->chunk_count;
    cursor->bookmark = bookmark_at(link, link->is_full ? 0 : link->chunk_count, 0);
    cursor->sequences = link->sequences;
    if (!position_is_empty(link->end))
        cursor->end = link->end;
    if (*system.text)
        cursor->system = arena_strdup(arena, system.text);
}

const char *cursor_schema_digest(const Schema *schema, Arena *arena)
{
    return arena_strdup(arena, digest_text(slice_of(schema->text)).text);
}

Bookmark bookmark_at(const Link *link, size_t chunk, uint64_t record)
{
    Bookmark bookmark = {.chunk = chunk, .record = record};
    Buffer hashes = {0};

    for (size_t i = 0; i < chunk + (record > 0) && i < link->chunk_count; i++)
        buffer_append(&hashes, &link->chunks[i].sha256, sizeof(Digest));
    Digest digest = digest_of(buffer_slice(&hashes));
    digest_hex(&digest, bookmark.digest);
    buffer_free(&hashes);
    return bookmark;
}

bool bookmark_holds(const Bookmark *bookmark, const Link *link)
{
    Bookmark now = bookmark_at(link, bookmark->chunk, bookmark->record);

    return strcmp(now.digest, bookmark->digest) == 0;
}
