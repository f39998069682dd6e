/* Rows go in the binary format while every value has one, and as text from then on. */
#include "replay/target/postgres/rows/copy.h"

#include "base/stop.h"
#include "base/text.h"
#include "replay/target/postgres/rows/binary.h"
#include "replay/target/postgres/rows/values.h"

#define SEND_BYTES ((size_t)64 * 1024)

typedef enum { FORM_RAW, FORM_TEXT, FORM_BYTEA, FORM_HEX, FORM_SET } Form;

typedef struct {
    size_t place;
    Form text_form;
    Packer pack;
    Packed packed; /* of the row at hand */
} Outlet;

/* The signature, no flags and no extensions. */
static const char binary_header[19] = "PGCOPY\n\377\r\n";
static const char escapes[256] = {['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};

static bool begin(Copy *copy, const Binding *binding, ColumnList columns, bool binary, Error *err)
{
    Postgres *pg = copy->pg;
    Session *session = &pg->session;
    Buffer sql = {0};
    PGresult *result;
    Error ignored;

    buffer_printf(&sql, "COPY %s", binding->relation->quoted);
    for (size_t i = 0; i < columns.count; i++)
        buffer_printf(&sql, "%s%s%s", i ? ", " : " (",
                      binding->attributes[columns.places[i]]->quoted,
                      i + 1 == columns.count ? ")" : "");
    buffer_printf(&sql, " FROM STDIN (FORMAT %s%s)", binary ? "binary" : "text",
                  copy->freeze ? ", FREEZE" : "");
    if (!PQsendQuery(session->conn, pg_keep(pg, &sql)))
        return session_lost(session, err);
    if (!session_flush(session, err) || !session_result(session, &result, err))
        return false;
    bool ok = PQresultStatus(result) == PGRES_COPY_IN || session_fail(session, result, err);
    PQclear(result);
    if (!ok) {
        session_collect(session, NULL, &ignored);
        return false;
    }
    copy->state = binary ? COPY_BINARY : COPY_TEXT;
    buffer_append(&copy->unsent, binary_header, binary ? sizeof binary_header : 0);
    return true;
}

static bool send_unsent(Copy *copy, Error *err)
{
    Session *session = &copy->pg->session;

    /* Hanging up is quicker than waiting for the server to take in what was sent. */
    if (stop_requested())
        session_close(session);
    if (!session_ready(session, err))
        return false;
    if (PQputCopyData(session->conn, buffer_text(&copy->unsent), (int)copy->unsent.size) != 1)
        return session_lost(session, err);
    buffer_truncate(&copy->unsent, 0);
    return session_flush(session, err);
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

static bool put_value(Copy *copy, Slice value, Form form, Error *err)
{
    if (form == FORM_BYTEA)
        buffer_puts(&copy->unsent, "\\\\x");
    while (value.size > 0) {
        Slice piece = {value.data, value.size < SEND_BYTES ? value.size : SEND_BYTES};

        if (form == FORM_RAW)
            buffer_append(&copy->unsent, piece.data, piece.size);
        else if (form == FORM_TEXT)
            put_escaped(piece, &copy->unsent);
        else
            text_hex_encode(piece, &copy->unsent);
        if (copy->unsent.size >= SEND_BYTES && !send_unsent(copy, err))
            return false;
        value = (Slice){value.data + piece.size, value.size - piece.size};
    }
    return true;
}

static bool put_text_cell(Copy *copy, Cell cell, Form form, Error *err)
{
    Buffer array = {0};

    if (cell.state != CELL_SET)
        return put_value(copy, slice_of("\\N"), FORM_RAW, err);
    if (form != FORM_SET)
        return put_value(copy, cell_slice(cell), form, err);
    pg_set_literal(cell_slice(cell), &array);
    bool ok = put_value(copy, buffer_slice(&array), FORM_TEXT, err);
    buffer_free(&array);
    return ok;
}

static bool put_text_row(Copy *copy, const Outlet *outlets, size_t count, const Cell *row,
                         Error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_putc(&copy->unsent, '\t');
        if (!put_text_cell(copy, row[outlets[i].place], outlets[i].text_form, err))
            return false;
    }
    return put_value(copy, slice_of("\n"), FORM_RAW, err);
}

static bool pack_row(Outlet *outlets, size_t count, const Cell *row)
{
    for (Outlet *outlet = outlets; outlet < outlets + count; outlet++) {
        Cell cell = row[outlet->place];

        outlet->packed.head_size = 0;
        outlet->packed.tail.size = 0;
        if (!outlet->pack ||
            (cell.state == CELL_SET && !outlet->pack(cell_slice(cell), &outlet->packed)))
            return false;
    }
    return true;
}

static bool put_packed_row(Copy *copy, const Outlet *outlets, size_t count, const Cell *row,
                           Error *err)
{
    buffer_append(&copy->unsent, (unsigned char[]){count >> 8, count}, sizeof(uint16_t));
    for (size_t i = 0; i < count; i++) {
        const Packed *packed = &outlets[i].packed;
        bool is_set = row[outlets[i].place].state == CELL_SET;

        pg_put_word(is_set ? packed->head_size + packed->tail.size : UINT32_MAX, &copy->unsent);
        if (packed->head_size)
            buffer_append(&copy->unsent, packed->head, packed->head_size);
        if (!put_value(copy, packed->tail, FORM_RAW, err))
            return false;
    }
    return copy->unsent.size < SEND_BYTES || send_unsent(copy, err);
}

static Form text_form(const Binding *binding, size_t place)
{
    /* PostGIS reads bare hexadecimal. */
    if (pg_takes_bytes(binding, place))
        return text_equal(binding->attributes[place]->type, "bytea") ? FORM_BYTEA : FORM_HEX;
    return pg_keeps_set_as_array(binding, place) ? FORM_SET : FORM_TEXT;
}

bool pg_copy_rows(Copy *copy, const Binding *binding, const RowSet *inserts, Error *err)
{
    Session *session = &copy->pg->session;
    size_t count = inserts->set.count;
    Outlet *outlets = arena_alloc(&session->scratch, count, sizeof *outlets);
    bool ok = session_ready(session, err);

    for (size_t i = 0; i < count; i++) {
        size_t place = inserts->set.places[i];

        outlets[i] = (Outlet){.place = place,
                              .text_form = text_form(binding, place),
                              .pack = pg_packer(binding, place)};
    }
    for (size_t i = 0; ok && i < inserts->count; i++) {
        const Cell *row = inserts->changes[i].after;
        bool binary = copy->state != COPY_TEXT && pack_row(outlets, count, row);

        if (copy->state == COPY_BINARY && !binary)
            ok = pg_copy_end(copy, err);
        if (ok && copy->state == COPY_CLOSED)
            ok = begin(copy, binding, inserts->set, binary, err);
        ok = ok && (binary ? put_packed_row(copy, outlets, count, row, err)
                           : put_text_row(copy, outlets, count, row, err));
    }
    return ok;
}

/* The transaction fails if there is a reason. */
static bool finish(Copy *copy, const char *reason, Error *err)
{
    Session *session = &copy->pg->session;
    bool is_open = copy->state != COPY_CLOSED;
    bool sent = !is_open || (reason ? session_ready(session, err) : send_unsent(copy, err));

    copy->state = COPY_CLOSED;
    buffer_free(&copy->unsent);
    if (!is_open || !sent)
        return sent;
    if (PQputCopyEnd(session->conn, reason) != 1)
        return session_lost(session, err);
    return session_collect(session, NULL, err);
}

bool pg_copy_end(Copy *copy, Error *err)
{
    if (copy->state == COPY_BINARY)
        buffer_puts(&copy->unsent, "\377\377"); /* the trailer */
    return finish(copy, NULL, err);
}

void pg_copy_abandon(Copy *copy)
{
    Error ignored;

    finish(copy, "abandoned", &ignored);
}
