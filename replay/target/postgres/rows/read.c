/* Streams a table's rows back as cells, one at a time. */
#include <stdlib.h>

#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/sets.h"
#include "replay/target/postgres/rows/dml.h"
#include "replay/target/postgres/rows/values.h"

typedef struct {
    Postgres *pg;
    Binding binding;
    ColumnList columns; /* all but the generated */
    Cell *row;
    Arena row_memory;
    Buffer bytes;
    RowVisitor visit;
    void *context;
} Reader;

static bool choose_columns(Reader *r, Error *err)
{
    const Table *table = r->binding.table;
    Arena *scratch = &r->pg->session.scratch;
    uint16_t *places = arena_alloc(scratch, table->column_count, sizeof *places);

    r->row = arena_alloc(scratch, table->column_count, sizeof *r->row);
    r->columns.places = places;
    for (size_t i = 0; i < table->column_count; i++)
        if (!*table->columns[i].generated)
            places[r->columns.count++] = (uint16_t)i;
    return pg_binding_has(&r->binding, r->columns, err);
}

static void put_column(const Binding *binding, size_t place, Buffer *sql)
{
    const Attribute *attribute = binding->attributes[place];
    const Type *type = type_base(&binding->table->columns[place].type);

    if (pg_keeps_set_as_array(binding, place))
        buffer_printf(sql, "array_to_string(t.%s, ',')", attribute->quoted);
    else if (type->kind == TYPE_GEOMETRY && !text_equal(attribute->type, "bytea"))
        buffer_printf(sql, "ST_AsBinary(t.%s)", attribute->quoted);
    else if (type->kind == TYPE_CHAR && binding->table->dialect != DIALECT_POSTGRES)
        buffer_printf(sql, "t.%s::text", attribute->quoted); /* drops the padding */
    else
        buffer_printf(sql, "t.%s", attribute->quoted);
}

static void put_select(const Reader *r, Buffer *sql)
{
    buffer_puts(sql, "SELECT ");
    for (size_t i = 0; i < r->columns.count; i++) {
        buffer_puts(sql, i ? ", " : "");
        put_column(&r->binding, r->columns.places[i], sql);
    }
    buffer_puts(sql, " FROM ");
    pg_dml_table(&r->binding, sql);
}

static bool send_query(Reader *r, ColumnList match, const Cell *like, size_t limit, Error *err)
{
    Session *session = &r->pg->session;
    Parameters parameters = {0};
    Buffer sql = {0};
    size_t number = 0;

    put_select(r, &sql);
    pg_dml_match(&r->binding, match, like, MATCH_EQUAL, &number, &sql);
    if (limit)
        buffer_printf(&sql, " LIMIT %zu", limit);
    pg_add_cells(r->pg, &r->binding, match, like, CELLS_TO_MATCH, &parameters);
    bool sent = PQsendQueryParams(session->conn, pg_keep(r->pg, &sql), (int)parameters.count, NULL,
                                  parameters.values, parameters.sizes, parameters.formats, 0) &&
                PQsetSingleRowMode(session->conn);
    parameters_free(&parameters);
    return sent ? session_flush(session, err) : session_lost(session, err);
}

static bool take_cell(Reader *r, size_t place, Slice text, Error *err)
{
    const Table *table = r->binding.table;
    const Type *type = &table->columns[place].type;

    if (*text.data == '\\' && text.data[1] == 'x' && pg_takes_bytes(&r->binding, place)) {
        buffer_truncate(&r->bytes, 0);
        text_hex_decode((Slice){text.data + 2, text.size - 2}, &r->bytes);
        text.size = r->bytes.size;
        text.data = arena_strndup(&r->row_memory, buffer_text(&r->bytes), text.size);
    } else if (table->dialect != DIALECT_POSTGRES) {
        return cell_from_text(text, type, table->dialect, &r->row_memory, &r->row[place], err);
    }
    r->row[place] = (Cell){text.data, (uint32_t)text.size, CELL_SET};
    return true;
}

static bool take_row(Reader *r, const PGresult *result, Error *err)
{
    arena_free(&r->row_memory);
    for (int i = 0; i < (int)r->columns.count; i++) {
        Slice text = {PQgetvalue(result, 0, i), (size_t)PQgetlength(result, 0, i)};

        if (PQgetisnull(result, 0, i))
            r->row[r->columns.places[i]] = (Cell){"", 0, CELL_NULL};
        else if (!take_cell(r, r->columns.places[i], text, err))
            return false;
    }
    return r->visit(r->context, r->row, err);
}

/* After a failure the rest is read and dropped, which leaves the session usable. */
static bool take_rows(Reader *r, Error *err)
{
    Session *session = &r->pg->session;
    bool ok = true;
    PGresult *result;
    Error later;

    while (session_result(session, &result, ok ? err : &later)) {
        if (!result)
            return ok;
        if (ok && PQresultStatus(result) == PGRES_SINGLE_TUPLE)
            ok = stop_check(err) && take_row(r, result, err);
        else if (ok && PQresultStatus(result) != PGRES_TUPLES_OK &&
                 PQresultStatus(result) != PGRES_COMMAND_OK)
            ok =
                session_fail(session, result, err) || WRAP(err, "table %s", r->binding.table->name);
        PQclear(result);
    }
    return false;
}

/* Undoes COPY's escapes in place. */
static size_t unescape(char *text, size_t size)
{
    static const char letters[] = "bfnrtv", meanings[] = "\b\f\n\r\t\v";
    char *next = text;

    for (size_t i = 0; i < size; i++) {
        const char *letter = text[i] == '\\' ? strchr(letters, text[++i]) : NULL;

        *next++ = *(letter ? &meanings[letter - letters] : &text[i]);
    }
    *next = '\0';
    return (size_t)(next - text);
}

/* line ends in a line feed, and has a tab between its fields. */
static bool take_line(Reader *r, char *line, size_t size, Error *err)
{
    char *end = line + size - 1;
    bool has_escapes = memchr(line, '\\', size);

    if (r->row_memory.size_bytes)
        arena_free(&r->row_memory);
    for (size_t i = 0; i < r->columns.count; i++) {
        char *tab = i + 1 < r->columns.count ? memchr(line, '\t', (size_t)(end - line)) : end;

        if (!tab)
            return FAIL(err, ERROR_FAILED, NULL, "PostgreSQL sent a row with too few columns");

        Slice text = {line, (size_t)(tab - line)};
        bool is_null = has_escapes && slice_is(text, "\\N");
        *tab = '\0';
        if (has_escapes)
            text.size = unescape(line, text.size);
        if (is_null)
            r->row[r->columns.places[i]] = (Cell){"", 0, CELL_NULL};
        else if (!take_cell(r, r->columns.places[i], text, err))
            return false;
        line = tab + 1;
    }
    return r->visit(r->context, r->row, err);
}

/* A whole table goes by COPY, for which libpq builds no result for each row. */
static bool copy_rows(Reader *r, Error *err)
{
    Session *session = &r->pg->session;
    Buffer sql = {0};
    PGresult *result;
    Error later;
    char *line;
    size_t size;

    buffer_puts(&sql, "COPY (");
    put_select(r, &sql);
    buffer_puts(&sql, ") TO STDOUT");
    if (!PQsendQueryParams(session->conn, pg_keep(r->pg, &sql), 0, NULL, NULL, NULL, NULL, 0))
        return session_lost(session, err);
    if (!session_flush(session, err) || !session_result(session, &result, err))
        return false;

    bool copying = PQresultStatus(result) == PGRES_COPY_OUT;
    bool ok = copying || session_fail(session, result, err) ||
              WRAP(err, "table %s", r->binding.table->name);
    PQclear(result);
    while (copying) {
        if (!session_copy_line(session, &line, &size, ok ? err : &later))
            return false;
        copying = line;
        ok = ok && (!line || (stop_check(err) && take_line(r, line, size, err)));
        PQfreemem(line);
    }
    return take_rows(r, ok ? err : &later) && ok;
}

bool pg_read(Target *target, const Table *table, ColumnList match, const Cell *like, size_t limit,
             RowVisitor visit, void *context, Error *err)
{
    Reader r = {.pg = pg_enter(target), .binding.table = table, .visit = visit, .context = context};
    Session *session = &r.pg->session;
    /* Behind a pooler, the settings that spell the values last only for a transaction. */
    bool needs_transaction = session->route == ROUTE_POOLED && !session_in_transaction(session);
    bool ok = session_ready(session, err) &&
              (!needs_transaction || session_begin(session, "BEGIN", err)) &&
              pg_bind(r.pg, &r.binding, 1, err) && choose_columns(&r, err) &&
              pg_binding_has(&r.binding, match, err) &&
              (match.count || limit ? send_query(&r, match, like, limit, err) && take_rows(&r, err)
                                    : copy_rows(&r, err));

    if (needs_transaction)
        pg_rollback(target);
    arena_free(&r.row_memory);
    buffer_free(&r.bytes);
    return ok;
}
