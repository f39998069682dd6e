/* A Cursor as the row that a target stores, for replay/cursor/cursor.h. */
#include "replay/cursor/cursor.h"

#include <assert.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include <jansson.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/names.h"

typedef enum {
    AS_TEXT,
    AS_FLAG,
    AS_NUMBER,
    AS_NAMES,
    AS_DIGEST,
    AS_COUNTS,
    AS_UNPROVEN,
    AS_RENAMES,
    AS_IDS
} Form;

#define MEMBER(format, name, form, member)           \
    {                                                \
        format, name, form, offsetof(Cursor, member) \
    }

/* The members of the stored JSON, each with the format that brought it. Every release reads these
 * names, so none may change. A cursor of an earlier format lacks the later members, which then read
 * as empty, false or 0; so that value must mean what an earlier release would have meant. Give a
 * new member the format after the last released one, since an earlier release would drop it when it
 * rewrote the cursor. */
static const struct {
    int format;
    const char *name;
    Form form;
    size_t offset;
} members[] = {
    MEMBER(1, "origin", AS_TEXT, trust.origin),
    MEMBER(1, "source_engine", AS_TEXT, trust.source_engine),
    MEMBER(1, "system", AS_TEXT, trust.system),
    MEMBER(1, "signed", AS_FLAG, trust.is_signed),
    MEMBER(1, "verified", AS_FLAG, trust.verified),
    MEMBER(1, "link_id", AS_TEXT, place.link_id),
    MEMBER(1, "link_key", AS_TEXT, place.link_key),
    MEMBER(1, "link_created_ns", AS_NUMBER, place.link_created_ns),
    MEMBER(1, "link_is_full", AS_FLAG, place.link_is_full),
    MEMBER(1, "link_unfinished", AS_FLAG, place.link_unfinished),
    MEMBER(1, "link_chunks", AS_NUMBER, place.link_chunks),
    MEMBER(1, "bookmark_chunk", AS_NUMBER, place.bookmark.chunk),
    MEMBER(1, "bookmark_record", AS_NUMBER, place.bookmark.record),
    MEMBER(1, "bookmark_digest", AS_DIGEST, place.bookmark.digest),
    MEMBER(1, "schema_created_ns", AS_NUMBER, schema.created_ns),
    MEMBER(1, "schema_digest", AS_TEXT, schema.digest),
    MEMBER(1, "tightening", AS_FLAG, schema.tightening),
    MEMBER(1, "end_engine", AS_TEXT, place.end.engine),
    MEMBER(1, "end_token", AS_TEXT, place.end.token),
    MEMBER(1, "commit_engine", AS_TEXT, place.commit.engine),
    MEMBER(1, "commit_token", AS_TEXT, place.commit.token),
    MEMBER(1, "floor_engine", AS_TEXT, place.floor.position.engine),
    MEMBER(1, "floor_token", AS_TEXT, place.floor.position.token),
    MEMBER(1, "floor_inclusive", AS_FLAG, place.floor.inclusive),
    MEMBER(1, "next_link_unsure", AS_FLAG, place.next_link_unsure),
    MEMBER(1, "moved_ms", AS_NUMBER, health.moved_ms),
    MEMBER(1, "apply_delay_ms", AS_NUMBER, policy.apply_delay_ms),
    MEMBER(1, "diverged", AS_TEXT, health.diverged),
    MEMBER(1, "include", AS_NAMES, policy.filter.include),
    MEMBER(1, "exclude", AS_NAMES, policy.filter.exclude),
    MEMBER(1, "accepted_gaps", AS_NAMES, policy.accepted_gaps),
    MEMBER(1, "hand_made", AS_NAMES, schema.hand_made),
    MEMBER(1, "altered", AS_NAMES, schema.altered),
    MEMBER(1, "relaxed", AS_NAMES, schema.relaxed),
    MEMBER(1, "retired_columns", AS_NAMES, schema.retired_columns),
    MEMBER(1, "warnings", AS_NAMES, health.warnings),
    MEMBER(1, "sequences", AS_TEXT, schema.sequences),
    MEMBER(2, "prepared", AS_FLAG, schema.prepared),
    MEMBER(2, "blocked", AS_TEXT, health.blocked),
    MEMBER(2, "blocked_hint", AS_TEXT, health.blocked_hint),
    MEMBER(2, "next_schema", AS_TEXT, schema.next_text),
    MEMBER(2, "passed_over", AS_NAMES, schema.passed_over),
    MEMBER(2, "added_columns", AS_NAMES, schema.added_columns),
    MEMBER(2, "old_names", AS_RENAMES, schema.old_names),
    MEMBER(2, "renames", AS_RENAMES, schema.renames),
    MEMBER(2, "renames_made", AS_NUMBER, schema.renames_made),
    MEMBER(2, "set_aside", AS_NAMES, schema.set_aside),
    MEMBER(2, "renamed_in", AS_NAMES, policy.filter.renamed_in),
    MEMBER(2, "renamed_out", AS_NAMES, policy.filter.renamed_out),
    MEMBER(2, "answered_renames", AS_NAMES, policy.answers.renames),
    MEMBER(2, "answered_fills", AS_NAMES, policy.answers.fills),
    MEMBER(2, "unfollowed", AS_NAMES, policy.unfollowed),
    MEMBER(2, "unfollowed_digest", AS_TEXT, policy.unfollowed_digest),
    MEMBER(2, "parents", AS_NAMES, schema.parents.tables),
    MEMBER(2, "parent_links", AS_NAMES, schema.parents.links),
    MEMBER(2, "partitioned", AS_NAMES, schema.parents.partitioned),
    MEMBER(2, "unenforced", AS_NAMES, schema.unenforced),
    MEMBER(2, "seen_ids", AS_IDS, schema.seen_ids),
    MEMBER(2, "tail_id", AS_TEXT, health.tail_id),
    MEMBER(2, "counts", AS_COUNTS, proof.counts),
    MEMBER(2, "unproven", AS_UNPROVEN, proof.unproven),
    MEMBER(2, "full_ahead", AS_TEXT, proof.ahead.id),
    MEMBER(2, "full_ahead_ns", AS_NUMBER, proof.ahead.created_ns),
    MEMBER(2, "full_passed", AS_TEXT, proof.passed.id),
    MEMBER(2, "full_passed_ns", AS_NUMBER, proof.passed.created_ns),
    MEMBER(2, "proven_at", AS_TEXT, proof.proven_at.id),
    MEMBER(2, "proven_at_ns", AS_NUMBER, proof.proven_at.created_ns),
    MEMBER(2, "due", AS_NAMES, proof.due),
    MEMBER(2, "warnings_due", AS_NUMBER, proof.warnings_due),
    MEMBER(2, "corrected", AS_NAMES, proof.corrected),
    MEMBER(2, "corrected_ns", AS_NUMBER, proof.corrected_ns),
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

static bool read_counts(const json_t *object, Arena *arena, RowCounts **out)
{
    const char *table;
    json_t *rows;

    *out = arena_alloc(arena, 1, sizeof **out);
    json_object_foreach((json_t *)object, table, rows)
    {
        if (!json_is_integer(rows))
            return false;
        row_counts_set(*out, table, json_integer_value(rows), arena);
    }
    row_counts_commit(*out);
    return json_is_object(object);
}

static bool read_unproven(const json_t *list, Arena *arena, UnprovenList *out)
{
    size_t count = json_array_size(list);
    Unproven *items = arena_alloc(arena, count, sizeof *items);

    for (size_t i = 0; i < count; i++) {
        Unproven read;

        if (json_unpack(json_array_get(list, i), "{s:s,s:s,s:s}", "table", &read.table, "since",
                        &read.since, "reason", &read.reason) != 0)
            return false;
        items[i] = (Unproven){arena_strdup(arena, read.table), arena_strdup(arena, read.since),
                              arena_strdup(arena, read.reason)};
    }
    *out = (UnprovenList){items, count};
    return json_is_array(list);
}

static const char *const rename_kinds[] = {
    [RENAME_TABLE] = "table", [RENAME_COLUMN] = "column", [RENAME_LABEL] = "label"};

static bool read_renames(const json_t *list, Arena *arena, Renames *out)
{
    size_t count = json_array_size(list);
    Rename *items = arena_alloc(arena, count, sizeof *items);

    for (size_t i = 0; i < count; i++) {
        Rename *r = &items[i];
        const char *kind;

        if (json_unpack(json_array_get(list, i), "[ssssss]", &kind, &r->schema, &r->table,
                        &r->column, &r->from, &r->to) != 0)
            return false;
        while (!text_equal(rename_kinds[r->kind], kind))
            if (++r->kind == ARRAY_LEN(rename_kinds))
                return false;
    }
    *out = renames_copy((Renames){items, count}, arena);
    return json_is_array(list);
}

static bool read_ids(const json_t *object, Arena *arena, SeenIds **out)
{
    const char *column;
    json_t *pair;

    *out = arena_alloc(arena, 1, sizeof **out);
    json_object_foreach((json_t *)object, column, pair)
    {
        json_int_t low, high;

        if (json_unpack(pair, "[II]", &low, &high) != 0)
            return false;
        *seen_ids_range(*out, column, arena) = (IdRange){low, high};
    }
    return json_is_object(object);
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
    case AS_IDS:
        return read_ids(value, arena, out);
    case AS_COUNTS:
        return read_counts(value, arena, out);
    case AS_RENAMES:
        return read_renames(value, arena, out);
    case AS_UNPROVEN:
        return read_unproven(value, arena, out);
    default:
        return read_names(value, arena, out);
    }
}

/* Returns the name of the first member that is missing or malformed, or NULL. */
static const char *read_members(const json_t *state, Arena *arena, Cursor *out)
{
    for (size_t i = 0; i < ARRAY_LEN(members); i++) {
        const json_t *value = json_object_get(state, members[i].name);
        bool may_be_absent = members[i].format > 1;

        if (!read_member(value, members[i].form, arena, (char *)out + members[i].offset) &&
            (value || !may_be_absent))
            return members[i].name;
    }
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

static json_t *write_counts(const RowCounts *counts)
{
    json_t *object = json_object();

    for (size_t i = 0; counts && i < counts->count; i++)
        if (counts->items[i].rows >= 0)
            json_object_set_new(object, counts->items[i].table,
                                json_integer(counts->items[i].rows));
    return object;
}

static json_t *write_unproven(const UnprovenList *unproven)
{
    json_t *list = json_array();

    for (size_t i = 0; i < unproven->count; i++) {
        const Unproven *item = &unproven->items[i];

        json_array_append_new(list,
                              json_pack("{s:o,s:o,s:o}", "table", string_of(item->table), "since",
                                        string_of(item->since), "reason", string_of(item->reason)));
    }
    return list;
}

static json_t *write_renames(const Renames *renames)
{
    json_t *list = json_array();

    for (size_t i = 0; i < renames->count; i++) {
        const Rename *r = &renames->items[i];

        json_array_append_new(list,
                              json_pack("[sooooo]", rename_kinds[r->kind], string_of(r->schema),
                                        string_of(r->table), string_of(r->column),
                                        string_of(r->from), string_of(r->to)));
    }
    return list;
}

static json_t *write_ids(const SeenIds *ids)
{
    json_t *object = json_object();

    for (size_t i = 0; ids && i < ids->count; i++) {
        IdRange range = ids->items[i]->range;

        if (range.low <= range.high)
            json_object_set_new(object, ids->items[i]->column,
                                json_pack("[II]", (json_int_t)range.low, (json_int_t)range.high));
    }
    return object;
}

static json_t *write_member(const void *member, Form form)
{
    if (form == AS_IDS)
        return write_ids(*(SeenIds *const *)member);
    if (form == AS_RENAMES)
        return write_renames(member);
    if (form == AS_COUNTS)
        return write_counts(*(RowCounts *const *)member);
    if (form == AS_UNPROVEN)
        return write_unproven(member);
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
    if (row.format_version < 1 || row.format_version > CURSOR_FORMAT_VERSION)
        return FAIL(err, ERROR_REFUSED, "upgrade tailrace",
                    "the cursor in %s has format %d, and this release reads formats 1 to %d",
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
    /* The release that wrote format 1 inferred what DDL did to the rows, and never checked. */
    for (size_t i = 0; row.format_version == 1 && i < out->schema.altered.count; i++)
        cursor_mark_unproven(out, out->schema.altered.items[i], "",
                             "DDL changed it while an earlier release was following", arena);
    out->schema.text = with_schema ? row.schema : NULL;
    return true;
}

static bool is_empty_value(const json_t *value)
{
    return !json_is_true(value) && !json_integer_value(value) && !json_string_length(value) &&
           !json_array_size(value) && !json_object_size(value);
}

CursorRow cursor_to_row(const Cursor *cursor, Arena *arena)
{
    json_t *state = json_object();
    Cursor whole = *cursor;
    int format = 1;

    if (!whole.schema.text && whole.schema.taken)
        whole.schema.text = schema_text(whole.schema.taken, arena);
    if (whole.schema.next)
        whole.schema.next_text = schema_text(whole.schema.next, arena);
    cursor = &whole;
    for (size_t i = 0; i < ARRAY_LEN(members); i++) {
        json_t *value = write_member((const char *)cursor + members[i].offset, members[i].form);

        assert(members[i].format <= CURSOR_FORMAT_VERSION);
        if (members[i].format == 1 || !is_empty_value(value)) {
            json_object_set(state, members[i].name, value);
            format = MAX(format, members[i].format);
        }
        json_decref(value);
    }

    size_t size = json_dumpb(state, NULL, 0, JSON_COMPACT);
    char *text = arena_alloc(arena, size + 1, 1);
    json_dumpb(state, text, size, JSON_COMPACT);
    json_decref(state);
    return (CursorRow){
        .format_version = format,
        .generation = cursor->generation + 1,
        .promoted = cursor->promoted,
        .link_id = cursor->place.link_id,
        .position = arena_strdup(arena, position_format(cursor->place.commit).text),
        .state = text,
        .schema = cursor->schema.text,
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
