#include "replay/target/mysql/types.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sql.h"
#include "replay/target/expr/emit.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/traits.h"

enum {
    KEY_BYTES = 3072, /* InnoDB's longest key */
    FIXED_PART_BYTES = 32,
    CHARACTER_BYTES = 4,
    CHAR_LIMIT = 255,
    VARCHAR_LIMIT = 1000,
    UUID_LENGTH = 36,
    ADDRESS_LENGTH = 49, /* the longest IPv6 address, with its mask */
    ZONED_TIME_LENGTH = 32,
    ROW_CHARACTERS = 15000, /* a row has 65,535 bytes, besides its TEXT and BLOB values */
};

bool mydb_is_bit_field(const Type *type)
{
    return type->kind == TYPE_BIT && !type->varying && type->length > 0 && type->length <= 64;
}

/* Only what a MySQL source has already put in its own form: the type rewrites numbers. */
bool mydb_is_native_json(const Mydb *db, const Type *type, Dialect source)
{
    return type->kind == TYPE_JSON && type->binary && source == DIALECT_MYSQL && !db->is_mariadb;
}

bool mydb_is_kept_as_text(const Type *type)
{
    return (type->kind == TYPE_DECIMAL && !emit_fits_mysql_decimal(type)) ||
           (type->kind == TYPE_BIT && !mydb_is_bit_field(type)) || type->kind == TYPE_INTERVAL ||
           type->kind == TYPE_JSON || type->kind == TYPE_ARRAY || type->kind == TYPE_VERBATIM;
}

bool mydb_enforces(const Table *table, const Index *index)
{
    return layout_enforces(&mydb_abilities, table, index);
}

/* Holds 'a', 'A' and 'a ' apart. */
static const char *exact_collation(const Mydb *db)
{
    return db->is_mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

/* The source's collation if this server has it, or else the nearest. NULL on an error. */
static const char *find_collation(Mydb *db, const char *name, Error *err)
{
    const char *found = map_get(&db->collations, slice_of(name));

    if (found)
        return found;
    char *charset = mem_strndup(name, strcspn(name, "_"));
    if (mydb_run(db, err, "DO convert('' USING %N) COLLATE %N", charset, name))
        found = arena_strdup(&db->collations.keys, name);
    else if (err->kind == ERROR_REFUSED && (!text_ends_with(name, "_ci") || strstr(name, "_as_")))
        found = exact_collation(db);
    else if (err->kind == ERROR_REFUSED)
        found = db->is_mariadb ? "utf8mb4_unicode_520_nopad_ci" : "utf8mb4_0900_ai_ci";
    map_put(&db->collations, slice_of(name), (void *)found);
    free(charset);
    return found;
}

const char *mydb_table_collation(Mydb *db, const Table *table, Error *err)
{
    const char *commonest = NULL;
    Map counts = {0};
    Arena arena = {0};
    size_t most = 0;
    Names row;

    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].type.collation;
        size_t *count = map_get(&counts, slice_of(name));

        if (!count)
            map_put(&counts, slice_of(name), count = arena_alloc(&arena, 1, sizeof *count));
        if (*name && ++*count > most) {
            most = *count;
            commonest = name;
        }
    }
    /* The empty name stands for the database's in db->collations. */
    const char *found =
        commonest ? find_collation(db, commonest, err) : map_get(&db->collations, slice_of(""));
    if (!found && !commonest && mydb_query(db, &arena, &row, err, "SELECT @@collation_database")) {
        found = arena_strdup(&db->collations.keys, row.count ? row.items[0] : exact_collation(db));
        map_put(&db->collations, slice_of(""), (void *)found);
    }
    map_free(&counts);
    arena_free(&arena);
    return found;
}

/* Whether the collation's character set can spell every label, and it holds them all apart. */
static bool labels_suit(Mydb *db, const Type *type, const char *collation, bool *out, Error *err)
{
    Arena arena = {0};
    Buffer labels = {0};
    const char *charset = arena_strndup(&arena, collation, strcspn(collation, "_"));
    Names row;

    for (size_t i = 0; i < type->labels.count; i++)
        mydb_format(&labels, i ? " UNION ALL SELECT %S" : "SELECT %S AS label",
                    type->labels.items[i]);
    bool ok =
        mydb_query(db, &arena, &row, err,
                   "SELECT count(DISTINCT convert(label USING %N) COLLATE %N) FROM (%s) labels"
                   " WHERE hex(convert(convert(label USING %N) USING utf8mb4)) = hex(label)",
                   charset, collation, labels.data, charset);
    *out = ok && row.count == 1 && strtoull(row.items[0], NULL, 10) == type->labels.count;
    buffer_free(&labels);
    arena_free(&arena);
    return ok || err->kind == ERROR_REFUSED;
}

/* MariaDB's own type for this one of a MariaDB source, if the server has it; else NULL. */
static const char *mariadb_type(const Mydb *db, const Type *type, Dialect source)
{
    enum { IPV4 = 2, IPV6 = 3, LARGEST_SCALE = 38, LARGEST_PRECISION = 65 };

    if (source != DIALECT_MYSQL || !db->is_mariadb)
        return NULL;
    unsigned long version = db->server_version;
    if (type->kind == TYPE_UUID && version >= 100700)
        return "UUID";
    if (type->kind == TYPE_INET && type->subtype == IPV4 && version >= 101000)
        return "INET4";
    if (type->kind == TYPE_INET && type->subtype == IPV6 && version >= 100500)
        return "INET6";
    if (type->kind == TYPE_DECIMAL && type->precision <= LARGEST_PRECISION &&
        type->scale <= LARGEST_SCALE && type->scale >= 0 && type->precision >= type->scale)
        return "DECIMAL";
    /* This is LONGTEXT with a check. A document from MySQL may be nested deeper than that allows.
     */
    return type->kind == TYPE_JSON && !type->binary ? "JSON" : NULL;
}

/* An ENUM cuts blanks off the end of a label. */
static bool labels_fit(const Type *type)
{
    for (size_t i = 0; i < type->labels.count; i++)
        if (text_ends_with(type->labels.items[i], " "))
            return false;
    return type->labels.count > 0;
}

/* Whether it is a string, and how long it may be. */
static MydbType measure(const Mydb *db, const Type *type, Dialect source)
{
    if (mariadb_type(db, type, source))
        return (MydbType){.is_long = type->kind == TYPE_JSON};
    switch (type->kind) {
    case TYPE_CHAR:
    case TYPE_VARCHAR:
    case TYPE_BINARY:
    case TYPE_VARBINARY:
        return (MydbType){.length = (size_t)type->length,
                          .is_string = true,
                          .is_long = source != DIALECT_MYSQL &&
                                     (type->length == 0 || type->length > VARCHAR_LIMIT)};
    case TYPE_UUID:
        return (MydbType){.length = UUID_LENGTH};
    case TYPE_INET:
    case TYPE_CIDR:
    case TYPE_MACADDR:
        return (MydbType){.length = ADDRESS_LENGTH};
    case TYPE_TIME:
        return (MydbType){.length = type->with_time_zone ? ZONED_TIME_LENGTH : 0};
    case TYPE_ENUM:
    case TYPE_SET:
        return (MydbType){.length = labels_fit(type) ? 0 : CHAR_LIMIT};
    case TYPE_GEOMETRY:
        return (MydbType){.is_long = source != DIALECT_MYSQL};
    default:
        return (MydbType){
            .is_long = type->kind == TYPE_TEXT || type->kind == TYPE_BLOB ||
                       (mydb_is_kept_as_text(type) && !mydb_is_native_json(db, type, source))};
    }
}

size_t mydb_key_share(const Table *table, const MydbType *types, Names columns)
{
    size_t strings = 0, room = KEY_BYTES, needed = 0;

    for (size_t i = 0; i < columns.count; i++) {
        int place = table_column(table, columns.items[i]);
        const MydbType *type = place >= 0 ? &types[place] : &(MydbType){0};

        if (type->is_long || type->length) {
            strings++;
            /* A MySQL source has shown that its own strings fit, in whatever character set. */
            if (type->is_long)
                needed += KEY_BYTES + 1;
            else if (table->dialect != DIALECT_MYSQL)
                needed += type->length * CHARACTER_BYTES;
        } else if (room > KEY_BYTES / 2) {
            room -= FIXED_PART_BYTES;
        }
    }
    return needed <= room || strings == 0 ? 0 : room / CHARACTER_BYTES / strings;
}

/* A prefix would take different keys for one, so the strings of a key are made short enough. */
static void fit_key(const Table *table, MydbType *types, Names columns, bool *keyed)
{
    size_t share = mydb_key_share(table, types, columns);
    bool source_fits = table->dialect == DIALECT_MYSQL;

    for (size_t i = 0; i < columns.count; i++) {
        int place = table_column(table, columns.items[i]);

        if (place < 0)
            continue;
        keyed[place] = true;
        if (share && (types[place].is_long || (!source_fits && types[place].length > share)))
            types[place] = (MydbType){.length = share, .is_cut = true};
    }
}

static Names whole_key_columns(const Table *table, const Index *index, Arena *arena)
{
    if (!index || !mydb_enforces(table, index))
        return (Names){0};
    for (size_t i = 0; i < index->part_count; i++)
        if (index->parts[i].prefix_length)
            return (Names){0};
    return index_column_names(index, arena);
}

/* A MySQL source's unique key on a long string is one that MariaDB keeps as a hash. */
static void fit_limits(const Table *table, MydbType *types, Arena *arena)
{
    bool *keyed = arena_alloc(arena, table->column_count, sizeof *keyed);
    size_t total = 0;

    fit_key(table, types, whole_key_columns(table, table->primary_key, arena), keyed);
    for (size_t i = 0; i < table->index_count; i++)
        if (table->dialect != DIALECT_MYSQL)
            fit_key(table, types, whole_key_columns(table, &table->indexes[i], arena), keyed);
    for (size_t i = 0; i < table->foreign_key_count; i++)
        fit_key(table, types, table->foreign_keys[i].columns, keyed);
    for (size_t i = 0; i < table->column_count; i++)
        total += types[i].is_long ? 0 : types[i].length;
    for (size_t i = 0; i < table->column_count && table->dialect != DIALECT_MYSQL; i++)
        if (total > ROW_CHARACTERS && !keyed[i] && types[i].length)
            types[i].is_long = true;
}

static MydbType *measure_all(const Mydb *db, const Table *table, Arena *arena)
{
    MydbType *types = arena_alloc(arena, table->column_count, sizeof *types);

    for (size_t i = 0; i < table->column_count; i++)
        types[i] = measure(db, type_base(&table->columns[i].type), table->dialect);
    fit_limits(table, types, arena);
    return types;
}

static void name_string(const Type *type, const MydbType *size, Dialect source, Buffer *out)
{
    static const char *const classes[] = {"TINY", "", "MEDIUM", "LONG"};
    bool sized = source == DIALECT_MYSQL && (type->kind == TYPE_TEXT || type->kind == TYPE_BLOB);
    /* A CHAR that is not full needs a collation that pads, which does not mix with the others. */
    bool fixed = ((type->kind == TYPE_CHAR && *type->collation && source == DIALECT_MYSQL) ||
                  type->kind == TYPE_BINARY || type->kind == TYPE_UUID) &&
                 size->length <= CHAR_LIMIT && !size->is_cut;

    if (size->is_long)
        buffer_printf(out, "%s%s", classes[sized ? type->size_class : 3],
                      cell_is_binary(type) ? "BLOB" : "TEXT");
    else
        buffer_printf(out, "%s%s(%zu)", fixed ? "" : "VAR",
                      cell_is_binary(type) ? "BINARY" : "CHAR", size->length);
}

static void name_other(const Type *type, Dialect source, Buffer *out)
{
    static const char *const integers[] = {"TINY", "SMALL", "MEDIUM", ""};
    int digits = type->precision < 0 || type->precision > 6 ? 6 : type->precision;

    switch (type->kind) {
    case TYPE_BOOLEAN:
        buffer_puts(out, "TINYINT(1)");
        break;
    case TYPE_INTEGER:
        buffer_printf(out, "%sINT%s", type->width > 32 ? "BIG" : integers[type->width / 8 - 1],
                      type->is_unsigned ? " UNSIGNED" : "");
        break;
    case TYPE_DECIMAL:
        buffer_printf(out, "DECIMAL(%d, %d)", type->precision, type->scale);
        break;
    case TYPE_FLOAT:
        buffer_puts(out, type->width == 32 ? "FLOAT" : "DOUBLE");
        break;
    case TYPE_BIT:
        buffer_printf(out, "BIT(%d)", type->length);
        break;
    case TYPE_TIME:
        buffer_printf(out, "TIME(%d)", digits);
        break;
    case TYPE_DATETIME:
        buffer_printf(out, "DATETIME(%d)", digits);
        break;
    case TYPE_TIMESTAMP: /* MySQL's own ends in 2038 */
        buffer_printf(out, "%s(%d)", source == DIALECT_MYSQL ? "TIMESTAMP" : "DATETIME", digits);
        break;
    case TYPE_ENUM:
    case TYPE_SET:
        buffer_puts(out, type->kind == TYPE_ENUM ? "ENUM" : "SET");
        for (size_t i = 0; i < type->labels.count; i++)
            mydb_format(out, "%s%S", i ? ", " : "(", type->labels.items[i]);
        buffer_putc(out, ')');
        break;
    case TYPE_GEOMETRY:
        buffer_puts(out, sql_geometry_shape(type));
        break;
    default:
        buffer_puts(out, type->kind == TYPE_DATE ? "DATE" : "JSON");
    }
}

static bool choose_collation(Mydb *db, const Table *table, const Column *column, MydbType *out,
                             LeftOutList *left_out, Arena *arena, Error *err)
{
    const Type *type = type_base(&column->type);

    out->collation = exact_collation(db);
    if (table->dialect != DIALECT_MYSQL)
        return true;
    if (*type->collation) {
        out->collation = find_collation(db, type->collation, err);
        if (out->collation && !text_equal(out->collation, type->collation))
            left_out_add(left_out, "collation", table, column->name,
                         arena_printf(arena, "the server lacks %s, so the column has %s",
                                      type->collation, out->collation),
                         arena);
        return out->collation != NULL;
    }
    if (type->labels.count == 0)
        return true;

    /* The target database's default may be a character set that cannot spell the labels. */
    const char *candidates[] = {mydb_table_collation(db, table, err), "utf8mb4_general_ci"};
    for (size_t i = 0; i < ARRAY_LEN(candidates) && !out->collation_is_inferred; i++) {
        if (!candidates[i] ||
            !labels_suit(db, type, candidates[i], &out->collation_is_inferred, err))
            return false;
        if (out->collation_is_inferred)
            out->collation = candidates[i];
    }
    return true;
}

void mydb_type_sql(const char *type, const char *collation, Buffer *out)
{
    mydb_format(out, *collation ? "%s COLLATE %N" : "%s", type, collation);
}

const MydbType *mydb_types(Mydb *db, const Table *table, Arena *arena, LeftOutList *left_out,
                           Error *err)
{
    MydbType *types = measure_all(db, table, arena);
    bool ok = true;

    for (size_t i = 0; ok && i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const Type *type = type_base(&column->type);
        const char *native = mariadb_type(db, type, table->dialect);
        bool is_string = !native && (types[i].is_string || types[i].is_long || types[i].length);
        Buffer sql = {0};

        types[i].collation = "";
        if (native && type->kind != TYPE_DECIMAL)
            buffer_puts(&sql, native);
        else if (is_string)
            name_string(type, &types[i], table->dialect, &sql);
        else
            name_other(type, table->dialect, &sql);
        if (is_string ? !cell_is_binary(type) : type->labels.count > 0)
            ok = choose_collation(db, table, column, &types[i], left_out, arena, err);
        types[i].sql = arena_take(arena, &sql);
    }
    return ok ? types : NULL;
}

/* Strict mode refuses a string that is too long, unless only blanks are lost. */
bool mydb_check_lengths(const Mydb *db, const RowSet *set, Error *err)
{
    const Table *table = set->table;
    const MydbType *types = NULL;
    Arena arena = {0};
    bool ok = true;

    for (size_t row = 0; ok && set_has_values(set) && row < set->count; row++)
        for (size_t i = 0; ok && i < set->set.count; i++) {
            size_t place = set->set.places[i];
            Cell cell = set->changes[row].after[place];

            if (cell.size == 0 || cell.data[cell.size - 1] != ' ' ||
                type_base(&table->columns[place].type)->kind == TYPE_CHAR)
                continue;
            types = types ? types : measure_all(db, table, &arena);
            if (!types[place].is_long && types[place].length &&
                utf8_offset(cell_slice(cell), types[place].length) < cell.size)
                ok = FAIL(err, ERROR_REFUSED, HINT_EXCLUDE_OR_OTHER_KIND,
                          "column %s: a value is longer than the %zu characters that it holds here",
                          table->columns[place].name, types[place].length);
        }
    arena_free(&arena);
    return ok;
}
