#include "replay/target/postgres/rows/values.h"

#include <arpa/inet.h>

#include "base/text.h"
#include "replay/target/traits.h"

#define BYTEA_OID 17
#define TEXT_OID 25
#define MAX_FRACTION_DIGITS 6

static void put_element(Slice text, Buffer *out)
{
    buffer_putc(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            buffer_putc(out, '\\');
        buffer_putc(out, text.data[i]);
    }
    buffer_putc(out, '"');
}

void pg_array_literal(Names items, Buffer *out)
{
    buffer_putc(out, '{');
    for (size_t i = 0; i < items.count; i++) {
        buffer_puts(out, i ? "," : "");
        put_element(slice_of(items.items[i]), out);
    }
    buffer_putc(out, '}');
}

void pg_set_literal(Slice members, Buffer *out)
{
    buffer_putc(out, '{');
    for (size_t start = 0; members.size > 0 && start <= members.size;) {
        const char *comma = memchr(members.data + start, ',', members.size - start);
        size_t end = comma ? (size_t)(comma - members.data) : members.size;

        buffer_puts(out, start ? "," : "");
        put_element((Slice){members.data + start, end - start}, out);
        start = end + 1;
    }
    buffer_putc(out, '}');
}

bool pg_keeps_set_as_array(const Binding *binding, size_t place)
{
    return binding->table->columns[place].type.kind == TYPE_SET &&
           binding->attributes[place]->is_array;
}

bool pg_takes_bytes(const Binding *binding, size_t place)
{
    return cell_is_binary(type_base(&binding->table->columns[place].type));
}

/* NULL if there is none. */
static const char *objection(Cell cell, const Type *type)
{
    if (cell.state != CELL_SET || cell_is_binary(type))
        return NULL;
    if (memchr(cell.data, '\0', cell.size))
        return "the character U+0000";
    if (!type_is_moment(type) && type->kind != TYPE_TIME)
        return NULL;
    if (text_starts_with(cell.data, "0000-") || text_ends_with(cell.data, " BC"))
        return "the year 0000";
    const char *point = strchr(cell.data, '.');
    if (point && strspn(point + 1, "0123456789") > MAX_FRACTION_DIGITS)
        return "a time finer than a microsecond";
    return NULL;
}

bool pg_admit(const Binding *binding, const RowSet *set, Error *err)
{
    const Table *table = binding->table;

    for (size_t i = 0; table->dialect != DIALECT_POSTGRES && i < set->set.count; i++) {
        size_t place = set->set.places[i];
        const Column *column = &table->columns[place];

        for (size_t row = 0; row < set->count; row++) {
            const char *what = objection(set->changes[row].after[place], type_base(&column->type));

            if (what)
                return FAIL(err, ERROR_REFUSED,
                            "follow into SQLite or MySQL, or leave it out with --exclude-table",
                            "table %s, column %s: PostgreSQL cannot hold %s", table->name,
                            column->name, what);
        }
    }
    return true;
}

static void store_word(char *at, size_t value)
{
    uint32_t word = htonl((uint32_t)value);

    memcpy(at, &word, sizeof word);
}

void pg_put_word(size_t value, Buffer *out)
{
    store_word(buffer_reserve(out, sizeof(uint32_t)), value);
    buffer_advance(out, sizeof(uint32_t));
}

void pg_encode_column(const Binding *binding, size_t place, const RowChange *first,
                      const RowChange *end, CellUse use, Buffer *out)
{
    bool is_set = pg_keeps_set_as_array(binding, place);

    pg_put_word(1, out); /* dimensions */
    pg_put_word(1, out); /* may hold NULL */
    pg_put_word(pg_takes_bytes(binding, place) ? BYTEA_OID : TEXT_OID, out);
    pg_put_word((size_t)(end - first), out);
    pg_put_word(1, out); /* lower bound */
    for (const RowChange *change = first; change < end; change++) {
        Cell cell = (use == CELLS_TO_MATCH ? change->before : change->after)[place];

        pg_put_word(cell.state == CELL_SET ? cell.size : UINT32_MAX, out);
        if (cell.state == CELL_SET && is_set) {
            size_t start = out->size;

            pg_set_literal(cell_slice(cell), out);
            store_word(out->data + start - sizeof(uint32_t), out->size - start);
        } else if (cell.state == CELL_SET) {
            buffer_append(out, cell.data, cell.size);
        }
    }
}

void pg_add_cells(Postgres *pg, const Binding *binding, ColumnList columns, const Cell *row,
                  CellUse use, Parameters *parameters)
{
    for (size_t i = 0; i < columns.count; i++) {
        Cell cell = row[columns.places[i]];
        Buffer array = {0};

        if (cell.state != CELL_SET) {
            if (use == CELLS_TO_SET)
                parameters_add(parameters, NULL, 0);
        } else if (pg_keeps_set_as_array(binding, columns.places[i])) {
            pg_set_literal(cell_slice(cell), &array);
            size_t size = array.size;
            parameters_add(parameters, pg_keep(pg, &array), size);
        } else {
            parameters_add(parameters, cell.size ? cell.data : "", cell.size);
        }
    }
}
