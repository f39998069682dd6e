#include "replay/target/postgres/copy.h"

#include "base/stop.h"
#include "base/text.h"
#include "replay/target/postgres/values.h"

#define SEND_BYTES ((size_t)64 * 1024)

typedef enum { FORM_TEXT, FORM_BYTEA, FORM_HEX, FORM_SET } Form;

typedef struct {
    Session *session;
    Buffer text;
} Stream;

static const char escapes[256] = {['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};

bool pg_copy_begin(Postgres *pg, const Binding *binding, ColumnList columns, bool freeze,
                   Error *err)
{
    Session *session = &pg->session;
    Buffer names = {0};
    PGresult *result;
    Error ignored;

    if (!session_ready(session, err))
        return false;
    for (size_t i = 0; i < columns.count; i++)
        buffer_printf(&names, "%s%s%s", i ? ", " : "(",
                      binding->attributes[columns.places[i]]->quoted,
                      i + 1 == columns.count ? ")" : "");
    const char *sql = pg_format(pg, "COPY %s %s FROM STDIN%s", binding->relation->quoted,
                                pg_keep(pg, &names), freeze ? " (FREEZE)" : "");
    if (!PQsendQuery(session->conn, sql))
        return session_lost(session, err);
    if (!session_flush(session, err) || !session_result(session, &result, err))
        return false;
    bool ok = PQresultStatus(result) == PGRES_COPY_IN || session_fail(session, result, err);
    PQclear(result);
    if (!ok)
        session_collect(session, NULL, &ignored);
    return ok;
}

static bool send_text(Stream *stream, Error *err)
{
    Session *session = stream->session;

    if (PQputCopyData(session->conn, buffer_text(&stream->text), (int)stream->text.size) != 1)
        return session_lost(session, err);
    buffer_truncate(&stream->text, 0);
    return session_flush(session, err) && stop_check(err);
}

static void put_escaped(Slice text, Buffer *out)
{
    char *start = buffer_reserve(out, 2 * text.size), *next = start;

    for (size_t i = 0; i < text.size; i++) {
        char escape = escapes[(unsigned char)text.data[i]];

        if (escape)
            *next++ = '\\';
        *next++ = (char)(escape ? escape : text.data[i]);
    }
    buffer_advance(out, (size_t)(next - start));
}

static bool put_value(Stream *stream, Slice value, Form form, Error *err)
{
    if (form == FORM_BYTEA)
        buffer_puts(&stream->text, "\\\\x");
    for (;;) {
        Slice piece = {value.data, value.size < SEND_BYTES ? value.size : SEND_BYTES};

        if (form == FORM_TEXT)
            put_escaped(piece, &stream->text);
        else
            text_hex_encode(piece, &stream->text);
        if (piece.size == value.size)
            return true;
        if (!send_text(stream, err))
            return false;
        value = (Slice){value.data + piece.size, value.size - piece.size};
    }
}

static bool put_cell(Stream *stream, Cell cell, Form form, Error *err)
{
    Buffer array = {0};

    if (cell.state != CELL_SET) {
        buffer_puts(&stream->text, "\\N");
        return true;
    }
    if (form != FORM_SET)
        return put_value(stream, cell_slice(cell), form, err);
    pg_set_literal(cell_slice(cell), &array);
    bool ok = put_value(stream, buffer_slice(&array), FORM_TEXT, err);
    buffer_free(&array);
    return ok;
}

static Form form_of(const Binding *binding, size_t place)
{
    /* PostGIS reads bare hexadecimal. */
    if (pg_takes_bytes(binding, place))
        return text_equal(binding->attributes[place]->type, "bytea") ? FORM_BYTEA : FORM_HEX;
    return pg_keeps_set_as_array(binding, place) ? FORM_SET : FORM_TEXT;
}

bool pg_copy_rows(Postgres *pg, const Binding *binding, const RowSet *inserts, Error *err)
{
    ColumnList columns = inserts->set;
    Form *forms = arena_alloc(&pg->session.scratch, columns.count + 1, sizeof *forms);
    Stream stream = {.session = &pg->session};
    bool ok = session_ready(&pg->session, err);

    for (size_t i = 0; i < columns.count; i++)
        forms[i] = form_of(binding, columns.places[i]);
    for (size_t row = 0; ok && row < inserts->count; row++) {
        const Cell *cells = inserts->changes[row].after;

        for (size_t i = 0; ok && i < columns.count; i++) {
            if (i > 0)
                buffer_putc(&stream.text, '\t');
            ok = put_cell(&stream, cells[columns.places[i]], forms[i], err);
        }
        buffer_putc(&stream.text, '\n');
        if (ok && (stream.text.size >= SEND_BYTES || row + 1 == inserts->count))
            ok = send_text(&stream, err);
    }
    buffer_free(&stream.text);
    /* Quicker than waiting for the server to take in what was sent. */
    if (!ok)
        session_close(&pg->session);
    return ok;
}

bool pg_copy_end(Postgres *pg, bool abandon, Error *err)
{
    Session *session = &pg->session;

    if (!session_ready(session, err))
        return false;
    if (PQputCopyEnd(session->conn, abandon ? "abandoned" : NULL) != 1)
        return session_lost(session, err);
    return session_collect(session, NULL, err);
}
