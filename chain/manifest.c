#include "chain/manifest.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/digest.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "chain/rawjson.h"

/* The parser takes as long over a space as over any other byte. No string can hold a line feed, so
 * the spaces after one mean nothing. */
static void append_unindented(Slice text, Buffer *out)
{
    const char *at = text.data, *end = at + text.size;

    while (at < end) {
        const char *feed = memchr(at, '\n', (size_t)(end - at)), *next = feed ? feed + 1 : end;

        buffer_append(out, at, (size_t)(next - at));
        for (at = next; at < end && *at == ' ';)
            at++;
    }
}

/* Parses text with null in the place of hole, which is a part of it or has no data. */
static json_t *parse_around(Slice text, Slice hole, Error *err)
{
    if (!hole.data)
        return fields_parse(text, err);
    size_t before = (size_t)(hole.data - text.data);
    Buffer rest = {0};

    append_unindented((Slice){text.data, before}, &rest);
    buffer_puts(&rest, "null");
    append_unindented(slice_from(text, before + hole.size), &rest);
    json_t *json = fields_parse(buffer_slice(&rest), err);
    buffer_free(&rest);
    return json;
}

bool manifest_open(Slice text, Manifest *out, Error *err)
{
    Fields fields = {.err = err};

    *out = (Manifest){.text = text, .schema = rawjson_member(text, "schema")};
    out->json = parse_around(text, out->schema, err);
    if (!out->json)
        return false;
    int64_t version = field_number(&fields, out->json, "format_version");
    if (version < 1 || version > FORMAT_NEWEST)
        fields_fail(&fields, version < 1 ? "check that this is a sluice backup" : HINT_UPGRADE,
                    "unknown format version %" PRId64 "; tailrace reads 1 to %d", version,
                    FORMAT_NEWEST);
    out->version = (int)version;
    out->source_engine = field_peek(&fields, out->json, "source_engine");
    out->kind = field_peek(&fields, out->json, "kind");
    if (!*out->kind)
        out->kind = "full";
    out->created_ns = field_time_ns(&fields, out->json, "created_at");

    const char *state = field_peek(&fields, out->json, "partial_state");
    out->unfinished = text_equal(state, "in_progress");
    if (*state && !out->unfinished && !text_equal(state, "complete"))
        fields_fail(&fields, HINT_UPGRADE, "unknown partial_state \"%s\"", state);
    return !fields.failed;
}

void manifest_close(Manifest *manifest)
{
    json_decref(manifest->json);
    *manifest = (Manifest){0};
}

static void hash_lines(const Buffer *lines, char id[17])
{
    snprintf(id, 17, "%.16s", digest_text(buffer_slice(lines)).text);
}

void manifest_read_id(const Manifest *manifest, Fields *fields, Position end, char id[17])
{
    const char *recorded = field_peek(fields, manifest->json, "backup_id");
    const json_t *redaction = field_object(fields, manifest->json, "redaction");
    bool after_rows = field_flag(fields, manifest->json, "cdc_position_commits_after_rows");
    Buffer lines = {0};

    buffer_printf(&lines,
                  "v=1\ncreated_at=%s\nsource_engine=%s\nkind=%s\n"
                  "end_position_engine=%s\nend_position_token=%s",
                  time_format(manifest->created_ns).text, manifest->source_engine, manifest->kind,
                  end.engine, end.token);
    if (manifest->version >= FORMAT_COMMIT_ORDER_IN_ID)
        buffer_printf(&lines, "\ncdc_position_commits_after_rows=%s",
                      after_rows ? "true" : "false");
    hash_lines(&lines, id);
    /* With nothing redacted the last line says nothing, so an id with or without it will do. */
    if (manifest->version >= FORMAT_REDACTION_IN_ID && (redaction || !text_equal(id, recorded))) {
        buffer_printf(&lines, "\nredaction_fingerprint=%s",
                      field_peek(fields, redaction, "fingerprint"));
        hash_lines(&lines, id);
    }
    buffer_free(&lines);
    if (!text_equal(id, recorded) && (*recorded || !text_equal(manifest->kind, "full")))
        fields_fail(fields, HINT_RESTORE,
                    "its backup_id is \"%s\" but its fields give %s, so it was changed", recorded,
                    id);
}
