/* From a chain's types to PostgreSQL's. */
#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/sql.h"
#include "replay/target/postgres/schema/types.h"

#define MAX_TIME_PRECISION 6
#define MAX_VARCHAR_LENGTH 10485760

const char *pg_type_space(const Ddl *ddl, const Table *table)
{
    return ddl->type_space ? ddl->type_space : pg_space(ddl->pg, table->schema);
}

const char *pg_type_name(const Ddl *ddl, const Table *table, const Column *column, const Type *type)
{
    const char *name =
        *type->name ? type->name : pg_format(ddl->pg, "%s_%s_enum", table->name, column->name);

    return ddl_fit_name(ddl, name);
}

bool pg_type_has_own_name(const Type *type)
{
    for (size_t i = 0; i < type->labels.count; i++)
        if (strlen(type->labels.items[i]) > PG_MAX_NAME_BYTES)
            return false;
    return type->kind == TYPE_ENUM || type->kind == TYPE_DOMAIN;
}

static const char *integer_sql(const Type *type)
{
    int bits = type->width + type->is_unsigned;

    if (bits <= 16)
        return "smallint";
    if (bits <= 32)
        return "integer";
    return bits <= 64 ? "bigint" : "numeric(20,0)";
}

static const char *with_precision(Postgres *pg, const char *name, const Type *type)
{
    if (type->precision < 0 || type->precision > MAX_TIME_PRECISION)
        return name;
    return pg_format(pg, "%s(%d)", name, type->precision);
}

static const char *with_length(Postgres *pg, const char *name, const Type *type)
{
    if (type->length < 1 || type->length > MAX_VARCHAR_LENGTH)
        return "text";
    return pg_format(pg, "%s(%d)", name, type->length);
}

static const char *built_in(Postgres *pg, const Type *type, Dialect source)
{
    static const char *const plain[] = {
        [TYPE_BOOLEAN] = "boolean",   [TYPE_BINARY] = "bytea",   [TYPE_VARBINARY] = "bytea",
        [TYPE_BLOB] = "bytea",        [TYPE_DATE] = "date",      [TYPE_UUID] = "uuid",
        [TYPE_INTERVAL] = "interval", [TYPE_SET] = "text[]",     [TYPE_INET] = "inet",
        [TYPE_CIDR] = "cidr",         [TYPE_GEOMETRY] = "bytea",
    };

    switch (type->kind) {
    case TYPE_INTEGER:
        return integer_sql(type);
    case TYPE_DECIMAL:
        return type->precision < 1 ? "numeric"
                                   : pg_format(pg, "numeric(%d,%d)", type->precision, type->scale);
    case TYPE_FLOAT:
        return type->width == 32 ? "real" : "double precision";
    case TYPE_CHAR:
        return with_length(pg, "char", type);
    case TYPE_VARCHAR:
        return with_length(pg, "varchar", type);
    case TYPE_BIT: /* the writer records a varbit with no bound as one of length 1 */
        return type->varying && type->length <= 1
                   ? "varbit"
                   : with_length(pg, type->varying ? "varbit" : "bit", type);
    case TYPE_TIME: /* MySQL's is a duration */
        return source == DIALECT_MYSQL
                   ? "interval"
                   : with_precision(pg, type->with_time_zone ? "timetz" : "time", type);
    case TYPE_DATETIME:
        return with_precision(pg, "timestamp", type);
    case TYPE_TIMESTAMP:
        return with_precision(pg, "timestamptz", type);
    case TYPE_JSON:
        return type->binary ? "jsonb" : "json";
    case TYPE_MACADDR:
        return type->width == 8 ? "macaddr8" : "macaddr";
    default:
        return type->kind < ARRAY_LEN(plain) && plain[type->kind] ? plain[type->kind] : "text";
    }
}

static const char *postgis_sql(Postgres *pg, const Type *type)
{
    return pg_format(pg, "%s(%s%s%s,%d)", type->geography ? "geography" : "geometry",
                     sql_geometry_shape(type), type->has_z ? "Z" : "", type->has_m ? "M" : "",
                     type->srid);
}

/* Leaves *out as it is if the database lacks the type. */
static bool prefer_outside_type(Ddl *ddl, const Table *table, const Column *column,
                                const Type *type, const char **out, Error *err)
{
    Postgres *pg = ddl->pg;
    bool is_geometry = type->kind == TYPE_GEOMETRY, available;
    const char *sql =
        pg_format(pg, "SELECT NULL::%s WHERE false", is_geometry ? "geometry" : type->name);

    if (!ddl_probe(ddl, sql, &available, err))
        return false;
    if (available)
        *out = is_geometry ? postgis_sql(pg, type) : type->name;
    else
        ddl_warn(ddl, ddl_what(ddl, table, "column", column->name),
                 pg_format(pg, "keeps its values as %s", *out),
                 pg_format(pg, "the target lacks the type %s; create it before seeding",
                           is_geometry ? "geometry" : type->name));
    return true;
}

bool pg_type_spell(Ddl *ddl, const Table *table, const Column *column, const Type *type,
                   const char **out, Error *err)
{
    Postgres *pg = ddl->pg;
    bool is_array = type->kind == TYPE_ARRAY;

    while (type->kind == TYPE_ARRAY)
        type = type->element;
    *out = pg_type_has_own_name(type)
               ? pg_qualified(pg, pg_type_space(ddl, table), pg_type_name(ddl, table, column, type))
               : built_in(pg, type, table->dialect);
    if ((type->kind == TYPE_VERBATIM || type->kind == TYPE_GEOMETRY) &&
        table->dialect == DIALECT_POSTGRES &&
        !prefer_outside_type(ddl, table, column, type, out, err))
        return false;
    if (is_array)
        *out = pg_format(pg, "%s[]", *out);
    return true;
}

bool pg_type_sql(Ddl *ddl, const Table *table, const Column *column, const char **out, Error *err)
{
    return pg_type_spell(ddl, table, column, &column->type, out, err);
}

bool pg_collation_sql(Ddl *ddl, const Table *table, const Column *column, const char **out,
                      Error *err)
{
    Postgres *pg = ddl->pg;
    const char *collation = column->type.collation;
    bool available;

    *out = "";
    if (table->dialect != DIALECT_POSTGRES || !*collation)
        return true;
    const char *clause = pg_format(pg, " COLLATE %s", pg_name(pg, collation));
    if (!ddl_probe(ddl, pg_format(pg, "SELECT ''%s", clause), &available, err))
        return false;
    if (available)
        *out = clause;
    else
        ddl_warn(ddl, ddl_what(ddl, table, "column", column->name), "sorts in the default order",
                 pg_format(pg, "the target lacks the collation %s", collation));
    return true;
}
