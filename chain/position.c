#include "chain/position.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/scan.h"
#include "base/text.h"
#include "base/utf8.h"
#include "chain/gtid.h"
#include "chain/rawjson.h"

/* A parsed token, which it borrows from. */
typedef struct {
    LogStyle style;
    uint64_t major, minor; /* the LSN; the last id; or the file's number, and the offset in it */
    Slice system;
    Slice file;
    GtidSet transactions;
} Parsed;

static bool read_lsn(Slice token, Parsed *parsed)
{
    RawItems members = rawjson_items(token);
    Slice key, value, lsn = {0};
    uint64_t high, low;

    while (rawjson_next(&members, &key, &value)) {
        if (value.size < 2 || value.data[0] != '"')
            continue;
        if (slice_is(key, "lsn"))
            lsn = (Slice){value.data + 1, value.size - 2};
        else if (slice_is(key, "systemid"))
            parsed->system = (Slice){value.data + 1, value.size - 2};
    }
    if (members.broken || !scan_number(scan_until(&lsn, '/'), 16, &high) ||
        !scan_number(lsn, 16, &low) || high > UINT32_MAX || low > UINT32_MAX)
        return false;
    parsed->major = high << 32 | low;
    return true;
}

static bool read_file_pos(Slice token, Parsed *parsed)
{
    Slice offset = rawjson_member(token, "pos");
    Slice suffix = parsed->file = rawjson_string(token, "file");

    while (suffix.size && memchr(suffix.data, '.', suffix.size))
        scan_until(&suffix, '.');
    parsed->system = rawjson_string(token, "server_uuid");
    return scan_number(suffix, 10, &parsed->major) &&
           (!offset.data || scan_number(offset, 10, &parsed->minor));
}

static Slice shard_gtids(Slice shard)
{
    Slice gtids = rawjson_string(shard, "gtid");

    scan_skip(&gtids, "MySQL56/");
    return gtids;
}

static bool read_shards(Slice token, Parsed *parsed)
{
    RawItems shards = rawjson_items(token);
    Slice shard;
    bool any = false;

    while (!shards.is_object && rawjson_next(&shards, NULL, &shard)) {
        Slice gtids = shard_gtids(shard);
        if (!gtids.data ||
            !gtid_add(&parsed->transactions, gtids, rawjson_string(shard, "keyspace"),
                      rawjson_string(shard, "shard")))
            return false;
        any = true;
    }
    return any && !shards.broken;
}

static LogStyle read_binlog(Slice token, Parsed *parsed)
{
    Slice mode = rawjson_string(token, "mode"), none = {0};

    if (slice_is(mode, "gtid") &&
        gtid_add(&parsed->transactions, rawjson_string(token, "gtid_set"), none, none))
        return LOG_GTID;
    return slice_is(mode, "file_pos") && read_file_pos(token, parsed) ? LOG_FILE_POS : LOG_UNKNOWN;
}

static LogStyle read_token(const char *engine, Slice token, Parsed *parsed)
{
    if (text_equal(engine, "postgres"))
        return read_lsn(token, parsed) ? LOG_LSN : LOG_UNKNOWN;
    if (text_equal(engine, "mysql") || text_equal(engine, "mariadb"))
        return read_binlog(token, parsed);
    if (text_equal(engine, "planetscale") || text_equal(engine, "vitess"))
        return read_shards(token, parsed) ? LOG_VITESS : LOG_UNKNOWN;
    if (text_ends_with(engine, "-trigger") &&
        scan_number(rawjson_member(token, "last_id"), 10, &parsed->major))
        return LOG_TRIGGER;
    return LOG_UNKNOWN;
}

/* The caller frees the result's transactions. */
static Parsed parse_token(Position position)
{
    Parsed parsed = {0};

    parsed.style = read_token(position.engine, slice_of(position.token), &parsed);
    return parsed;
}

bool position_is_empty(Position position)
{
    return !*position.engine && !*position.token;
}

bool position_equal(Position a, Position b)
{
    return text_equal(a.token, b.token) && text_equal(a.engine, b.engine);
}

Position position_copy(Position position, Arena *arena)
{
    if (position_is_empty(position))
        return POSITION_NONE;
    return (Position){arena_strdup(arena, position.engine), arena_strdup(arena, position.token)};
}

LogStyle position_style(Position position)
{
    Parsed parsed = parse_token(position);

    gtid_free(&parsed.transactions);
    return parsed.style;
}

static Order compare_parsed(Parsed *a, Parsed *b)
{
    if (a->style == LOG_UNKNOWN || a->style != b->style)
        return ORDER_NONE;
    if (a->system.size && b->system.size && !slice_equal(a->system, b->system))
        return ORDER_NONE;
    if (a->style == LOG_GTID || a->style == LOG_VITESS) {
        bool at_least = gtid_contains(&a->transactions, &b->transactions);
        if (gtid_contains(&b->transactions, &a->transactions))
            return at_least ? ORDER_SAME : ORDER_BEFORE;
        return at_least ? ORDER_AFTER : ORDER_NONE;
    }
    if (a->major != b->major)
        return a->major < b->major ? ORDER_BEFORE : ORDER_AFTER;
    if (a->minor != b->minor)
        return a->minor < b->minor ? ORDER_BEFORE : ORDER_AFTER;
    return ORDER_SAME;
}

Order position_compare(Position a, Position b)
{
    Parsed left = parse_token(a), right = parse_token(b);
    Order order = compare_parsed(&left, &right);

    gtid_free(&left.transactions);
    gtid_free(&right.transactions);
    return order;
}

bool position_at_or_before(Position a, Position b)
{
    Order order = position_compare(a, b);

    return order == ORDER_BEFORE || order == ORDER_SAME;
}

/* Leaves out the line breaks that MySQL puts in a long set. */
static void put_gtids(Slice gtids, Buffer *out)
{
    while (gtids.size) {
        Slice line = scan_until(&gtids, '\\');
        buffer_append(out, line.data, line.size);
        scan_skip(&gtids, "n");
    }
}

/* "keyspace/shard@gtids", joined by "|". */
static void put_shards(Slice token, Buffer *out)
{
    RawItems shards = rawjson_items(token);
    Slice shard;

    while (rawjson_next(&shards, NULL, &shard)) {
        Slice keyspace = rawjson_string(shard, "keyspace"), name = rawjson_string(shard, "shard");
        buffer_printf(out, "%s%.*s/%.*s@", out->size ? "|" : "", (int)keyspace.size,
                      keyspace.size ? keyspace.data : "", (int)name.size,
                      name.size ? name.data : "");
        put_gtids(shard_gtids(shard), out);
    }
}

static PositionText cut_to_fit(Slice raw)
{
    PositionText result;
    Buffer text = {0};

    text_printable(raw, &text);
    if (text.size >= sizeof result.text) {
        buffer_truncate(&text,
                        utf8_cut(buffer_slice(&text), sizeof result.text - sizeof "...").size);
        buffer_puts(&text, "...");
    }
    snprintf(result.text, sizeof result.text, "%s", buffer_text(&text));
    buffer_free(&text);
    return result;
}

PositionText position_format(Position position)
{
    Parsed parsed = parse_token(position);
    Slice token = slice_of(position.token);
    Buffer text = {0};

    switch (parsed.style) {
    case LOG_LSN:
        buffer_printf(&text, "%" PRIX64 "/%" PRIX64, parsed.major >> 32, parsed.major & UINT32_MAX);
        break;
    case LOG_GTID:
        put_gtids(rawjson_string(token, "gtid_set"), &text);
        break;
    case LOG_FILE_POS:
        buffer_printf(&text, "%.*s:%" PRIu64, (int)parsed.file.size, parsed.file.data,
                      parsed.minor);
        break;
    case LOG_TRIGGER:
        buffer_printf(&text, "%" PRIu64, parsed.major);
        break;
    case LOG_VITESS:
        put_shards(token, &text);
        break;
    case LOG_UNKNOWN:
        buffer_puts(&text, position.token);
        break;
    }
    PositionText result = cut_to_fit(text.size ? buffer_slice(&text) : slice_of("-"));
    buffer_free(&text);
    gtid_free(&parsed.transactions);
    return result;
}

static void write_shards(Slice text, Buffer *token)
{
    while (text.size) {
        Slice gtids = scan_until(&text, '|');
        Slice keyspace = scan_until(&gtids, '/'), shard = scan_until(&gtids, '@');
        buffer_printf(token, "%s{\"keyspace\":\"%.*s\",\"shard\":\"%.*s\",\"gtid\":\"%.*s\"}",
                      token->size ? "," : "[", (int)keyspace.size, keyspace.data, (int)shard.size,
                      shard.data, gtids.size ? (int)gtids.size : 1, gtids.size ? gtids.data : "?");
    }
    buffer_putc(token, ']');
}

static void write_token(const char *text, LogStyle style, Buffer *token)
{
    const char *colon = strrchr(text, ':');
    uint64_t number;

    if (style == LOG_LSN)
        buffer_printf(token, "{\"lsn\":\"%s\"}", text);
    else if (style == LOG_GTID)
        buffer_printf(token, "{\"mode\":\"gtid\",\"gtid_set\":\"%s\"}", text);
    else if (style == LOG_FILE_POS && colon && scan_number(slice_of(colon + 1), 10, &number))
        buffer_printf(token, "{\"mode\":\"file_pos\",\"file\":\"%.*s\",\"pos\":%" PRIu64 "}",
                      (int)(colon - text), text, number);
    else if (style == LOG_TRIGGER && scan_number(slice_of(text), 10, &number))
        buffer_printf(token, "{\"last_id\":%" PRIu64 "}", number);
    else if (style == LOG_VITESS)
        write_shards(slice_of(text), token);
}

bool position_parse(const char *text, Position like, Arena *arena, Position *out)
{
    Buffer token = {0};

    if (!text[strspn(text, " ,")] || strpbrk(text, "\"\\"))
        return false;
    write_token(text, position_style(like), &token);
    Position typed = {like.engine, buffer_text(&token)};
    bool ok = position_style(typed) != LOG_UNKNOWN;
    if (ok)
        *out = position_copy(typed, arena);
    buffer_free(&token);
    return ok;
}

PositionText position_system(Position position)
{
    Parsed parsed = parse_token(position);

    gtid_free(&parsed.transactions);
    return parsed.system.size ? cut_to_fit(parsed.system) : (PositionText){""};
}

static void set_text(Buffer *buffer, const char *text)
{
    buffer_truncate(buffer, 0);
    buffer_puts(buffer, text);
}

void held_position_set(HeldPosition *held, Position position)
{
    set_text(&held->engine, position.engine);
    set_text(&held->token, position.token);
}

Position held_position(const HeldPosition *held)
{
    return (Position){buffer_text(&held->engine), buffer_text(&held->token)};
}

void held_position_free(HeldPosition *held)
{
    buffer_free(&held->engine);
    buffer_free(&held->token);
}
