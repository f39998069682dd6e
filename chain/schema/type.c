/* Column types: reading them, and naming them for people. */
#include <inttypes.h>
#include <limits.h>

#include "base/text.h"
#include "chain/schema/read.h"

static const struct {
    const char *recorded, *shown;
} kinds[] = {
    [TYPE_BOOLEAN] = {"Boolean", "boolean"},
    [TYPE_INTEGER] = {"Integer", "integer"},
    [TYPE_DECIMAL] = {"Decimal", "numeric"},
    [TYPE_FLOAT] = {"Float", "double precision"},
    [TYPE_CHAR] = {"Char", "char"},
    [TYPE_VARCHAR] = {"Varchar", "varchar"},
    [TYPE_TEXT] = {"Text", "text"},
    [TYPE_BINARY] = {"Binary", "binary"},
    [TYPE_VARBINARY] = {"Varbinary", "varbinary"},
    [TYPE_BLOB] = {"Blob", "blob"},
    [TYPE_BIT] = {"Bit", "bit"},
    [TYPE_DATE] = {"Date", "date"},
    [TYPE_INTERVAL] = {"Interval", "interval"},
    [TYPE_UUID] = {"UUID", "uuid"},
    [TYPE_TIME] = {"Time", "time"},
    [TYPE_DATETIME] = {"DateTime", "timestamp"},
    [TYPE_TIMESTAMP] = {"Timestamp", "timestamp"},
    [TYPE_JSON] = {"JSON", "json"},
    [TYPE_ENUM] = {"Enum", "enum"},
    [TYPE_SET] = {"Set", "set"},
    [TYPE_ARRAY] = {"Array", "array"},
    [TYPE_INET] = {"Inet", "inet"},
    [TYPE_CIDR] = {"Cidr", "cidr"},
    [TYPE_MACADDR] = {"Macaddr", "macaddr"},
    [TYPE_GEOMETRY] = {"Geometry", "geometry"},
    [TYPE_DOMAIN] = {"Domain", "domain"},
    [TYPE_VERBATIM] = {"VerbatimType", "type"},
};

/* PostgreSQL's bound on a numeric's precision and scale. */
enum { MOST_DIGITS = 1000 };
/* The highest number that the format gives to each of these. */
enum { LAST_SIZE_CLASS = 3, LAST_INET_FAMILY = 3, LAST_GEOMETRY_SUBTYPE = 7 };

static int small_count(Fields *fields, const json_t *json, const char *key, int most)
{
    return (int)field_count(fields, json, key, most);
}

static int small_number(Fields *fields, const json_t *json, const char *key, int most)
{
    int64_t number = field_number(fields, json, key);

    if (number >= -most && number <= most)
        return (int)number;
    fields_fail(fields, HINT_RESTORE, "\"%s\" is out of range: %" PRId64, key, number);
    return 0;
}

static void read_domain_check(Fields *fields, const json_t *json, void *item)
{
    *(Check *)item = (Check){field_text(fields, json, "name"), field_text(fields, json, "body")};
}

static const Type *read_inner(Fields *fields, const json_t *json, const char *key)
{
    Type *inner = arena_alloc(fields->arena, 1, sizeof *inner);

    schema_read_type(fields, field_object(fields, json, key), inner);
    return inner;
}

static const char *extension_name(Fields *fields, const json_t *json)
{
    const json_t *modifiers = json_object_get(json, "modifiers");
    size_t count = json_array_size(modifiers);
    Buffer text = {0};

    buffer_puts(&text, field_peek(fields, json, "name"));
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%c%" JSON_INTEGER_FORMAT "%s", i ? ',' : '(',
                      json_integer_value(json_array_get(modifiers, i)), i + 1 == count ? ")" : "");
    return arena_take(fields->arena, &text);
}

/* The keys that mean the same whatever the kind. */
static Type read_common(Fields *fields, const json_t *json)
{
    bool unconstrained = field_flag(fields, json, "decimal_unconstrained") ||
                         field_flag(fields, json, "temporal_precision_unspecified");

    return (Type){
        .length = small_count(fields, json, "length", INT_MAX),
        .precision = unconstrained ? -1 : small_count(fields, json, "precision", MOST_DIGITS),
        .scale = small_number(fields, json, "scale", MOST_DIGITS),
        .srid = small_number(fields, json, "srid", INT_MAX),
        .is_unsigned = field_flag(fields, json, "unsigned"),
        .auto_increment = field_flag(fields, json, "auto_increment"),
        .with_time_zone = field_flag(fields, json, "with_time_zone"),
        .varying = field_flag(fields, json, "bit_varying"),
        .binary = field_flag(fields, json, "binary"),
        .geography = field_flag(fields, json, "is_geography"),
        .has_z = field_flag(fields, json, "has_z"),
        .has_m = field_flag(fields, json, "has_m"),
        .charset = field_text(fields, json, "charset"),
        .collation = field_text(fields, json, "collation"),
        .name = "",
        .labels = field_names(fields, json, "values"),
    };
}

static void read_particular(Fields *fields, const json_t *json, Type *type)
{
    switch (type->kind) {
    case TYPE_INTEGER:
        type->width = small_count(fields, json, "width", 64);
        if (type->width == 0 || type->width % 8 || (type->width > 32 && type->width < 64))
            fields_fail(fields, HINT_UPGRADE, "unknown integer width %d", type->width);
        break;
    case TYPE_FLOAT:
        type->width = small_count(fields, json, "float_precision", 1) ? 64 : 32;
        break;
    case TYPE_TEXT:
    case TYPE_BLOB:
        type->size_class = small_count(
            fields, json, type->kind == TYPE_TEXT ? "text_size" : "blob_size", LAST_SIZE_CLASS);
        break;
    case TYPE_ENUM:
        type->name = field_text(fields, json, "enum_type_name");
        break;
    case TYPE_ARRAY:
        type->element = read_inner(fields, json, "element");
        break;
    case TYPE_INET:
    case TYPE_CIDR:
        type->subtype = small_count(fields, json, "inet_family", LAST_INET_FAMILY);
        break;
    case TYPE_MACADDR:
        type->width = small_count(fields, json, "macaddr_width", 8) == 8 ? 8 : 6;
        break;
    case TYPE_GEOMETRY:
        type->subtype = small_count(fields, json, "geometry_subtype", LAST_GEOMETRY_SUBTYPE);
        break;
    case TYPE_DOMAIN:
        type->name = field_text(fields, json, "domain_name");
        type->element = read_inner(fields, json, "domain_base_type");
        type->checks = field_items(fields, json, "domain_checks", read_domain_check, sizeof(Check),
                                   &type->check_count);
        break;
    case TYPE_VERBATIM:
        type->name = field_text(fields, json, "verbatim_definition");
        break;
    default:
        break;
    }
}

void schema_read_type(Fields *fields, const json_t *json, Type *out)
{
    const char *kind = field_peek(fields, json, "kind");

    *out = read_common(fields, json);
    if (text_equal(kind, "ExtensionType")) {
        out->kind = TYPE_VERBATIM;
        out->name = extension_name(fields, json);
        return;
    }
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        if (text_equal(kind, kinds[i].recorded)) {
            out->kind = (TypeKind)i;
            read_particular(fields, json, out);
            return;
        }
    }
    fields_fail(fields, HINT_UPGRADE, "unknown type \"%s\"", kind);
}

const Type *type_base(const Type *type)
{
    while (type->kind == TYPE_DOMAIN)
        type = type->element;
    return type;
}

static const char *integer_name(int width)
{
    static const char *const narrow[] = {"tinyint", "smallint", "mediumint", "integer"};

    return width >= 8 && width <= 32 ? narrow[width / 8 - 1] : "bigint";
}

static const char *bare_name(const Type *type)
{
    static const char *const texts[] = {"tinytext", "text", "mediumtext", "text"};
    static const char *const blobs[] = {"tinyblob", "blob", "mediumblob", "blob"};

    switch (type->kind) {
    case TYPE_INTEGER:
        return integer_name(type->width);
    case TYPE_FLOAT:
        return type->width == 32 ? "real" : "double precision";
    case TYPE_TEXT:
        return texts[type->size_class & 3];
    case TYPE_BLOB:
        return blobs[type->size_class & 3];
    case TYPE_BIT:
        return type->varying ? "varbit" : "bit";
    case TYPE_JSON:
        return type->binary ? "jsonb" : "json";
    case TYPE_MACADDR:
        return type->width == 8 ? "macaddr8" : "macaddr";
    case TYPE_GEOMETRY:
        return type->geography ? "geography" : "geometry";
    default:
        return type->name && *type->name ? type->name : kinds[type->kind].shown;
    }
}

void type_describe(const Type *type, Buffer *out)
{
    bool is_time =
        type->kind == TYPE_TIME || type->kind == TYPE_DATETIME || type->kind == TYPE_TIMESTAMP;

    if (type->kind == TYPE_ARRAY) {
        type_describe(type->element, out);
        buffer_puts(out, "[]");
        return;
    }
    buffer_printf(out, "%s%s", bare_name(type), type->with_time_zone ? "tz" : "");
    if (type->kind == TYPE_DECIMAL && type->precision >= 0)
        buffer_printf(out, "(%d,%d)", type->precision, type->scale);
    else if (is_time && type->precision >= 0)
        buffer_printf(out, "(%d)", type->precision);
    else if (type->length > 0)
        buffer_printf(out, "(%d)", type->length);
    if (type->is_unsigned)
        buffer_puts(out, " unsigned");
}
