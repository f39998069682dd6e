#include "replay/start/prepared.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/target/traits.h"

static const char misfit_hint[] =
    "make the table as the source had it at the full backup (`tailrace inspect STORE ID` shows "
    "it), or drop it and let tailrace make it";

enum { TIME_DIGITS = 6 };

static bool is_string(const Type *type)
{
    return type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR || type->kind == TYPE_TEXT;
}

static bool is_bytes(const Type *type)
{
    return type->kind == TYPE_BINARY || type->kind == TYPE_VARBINARY || type->kind == TYPE_BLOB;
}

static int time_digits(const Type *type)
{
    return type->precision < 0 ? TIME_DIGITS : type->precision;
}

/* Whether a column of type found stores every value of type wanted, of the same kind, unchanged. */
static bool is_wide_enough(const Type *found, const Type *wanted)
{
    switch (wanted->kind) {
    case TYPE_INTEGER:
        return (wanted->is_unsigned || !found->is_unsigned) &&
               found->width + found->is_unsigned >= wanted->width + wanted->is_unsigned;
    case TYPE_FLOAT:
        return found->width >= wanted->width;
    case TYPE_DECIMAL:
        /* Another scale would round the values, or pad them. */
        return found->precision < 1 || (found->precision >= wanted->precision &&
                                        wanted->precision >= 1 && found->scale == wanted->scale);
    case TYPE_CHAR:
    case TYPE_BINARY:
        return found->length == wanted->length;
    case TYPE_VARCHAR:
    case TYPE_VARBINARY:
        return found->length >= wanted->length;
    case TYPE_TIME:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return time_digits(found) >= time_digits(wanted);
    default:
        return true;
    }
}

/* found is as describe gives it: the nearest type, and text for an enum or for what it does not
 * know. Between two engines types do not correspond one to one, so there this refuses only what
 * would change values without an error. */
static bool type_holds(const Type *found, const Type *wanted, bool same_engine)
{
    wanted = type_base(wanted);
    if (found->kind == TYPE_ARRAY && wanted->kind == TYPE_ARRAY) {
        while (wanted->kind == TYPE_ARRAY)
            wanted = wanted->element;
        return type_holds(found->element, wanted, same_engine);
    }
    if (found->kind == TYPE_JSON && wanted->kind == TYPE_JSON)
        return !same_engine || found->binary == wanted->binary;
    if (found->kind == wanted->kind)
        return is_wide_enough(found, wanted);
    if (found->kind == TYPE_VERBATIM || wanted->kind == TYPE_VERBATIM)
        return !same_engine || found->kind == TYPE_VERBATIM || wanted->kind == TYPE_VERBATIM;
    if (found->kind == TYPE_FLOAT)
        return false;
    if (wanted->kind == TYPE_BOOLEAN || found->kind == TYPE_BOOLEAN)
        return wanted->kind == TYPE_BOOLEAN ? found->kind == TYPE_INTEGER
                                            : wanted->kind == TYPE_INTEGER && wanted->width == 8;
    if (is_bytes(wanted))
        return found->kind == TYPE_BLOB || (!same_engine && found->kind == TYPE_VARBINARY);
    if (type_is_moment(found))
        return !same_engine && found->kind != TYPE_DATE && type_is_moment(wanted) &&
               (wanted->kind == TYPE_DATE || time_digits(found) >= time_digits(wanted));
    if (!same_engine)
        return found->kind != TYPE_INTEGER || wanted->kind == TYPE_BIT;
    /* The writer records a varchar with no bound as text, and MariaDB's JSON is text. */
    return found->kind == TYPE_TEXT && wanted->kind != TYPE_INTEGER &&
           wanted->kind != TYPE_DECIMAL && wanted->kind != TYPE_FLOAT && !type_is_moment(wanted) &&
           (is_string(wanted) ? wanted->kind != TYPE_CHAR : wanted->kind != TYPE_ARRAY);
}

static bool refuse_type(const Column *found, const Column *wanted, Error *err)
{
    Buffer here = {0}, there = {0};

    type_describe(&found->type, &here);
    type_describe(&wanted->type, &there);
    error_set(err, ERROR_REFUSED, misfit_hint, "its column \"%s\" is %s, and the chain's is %s",
              wanted->name, buffer_text(&here), buffer_text(&there));
    buffer_free(&here);
    buffer_free(&there);
    return false;
}

/* The links after the full. */
typedef struct {
    const Link *const *links;
    size_t count;
} Later;

/* What the rows that are there get when the column is added; absent if that is not a constant. */
static Cell fill_of(const Column *column, const Type *type, Dialect dialect, Arena *arena)
{
    Column typed = *column;
    Cell cell = {.state = CELL_NULL};

    typed.type = *type;
    if (*column->generated || column->type.auto_increment ||
        (column->default_kind != DEFAULT_NONE &&
         !cell_from_default(&typed, dialect, arena, &cell, &(Error){0})))
        return (Cell){0};
    return cell;
}

/* The operator may have copied the source's schema some changes after the full. Replay passes over
 * adding a column that is there, so until then the rows must get from its default just what they
 * will get at the source. */
static bool check_early_column(const Target *target, const Table *table, const Column *found,
                               Later later, Error *err)
{
    const Column *added = NULL;

    for (size_t i = 0; !added && i < later.count; i++) {
        const Schema *schema = later.links[i]->schema;
        const Table *then = i > 0 && schema == later.links[i - 1]->schema
                                ? NULL
                                : schema_table(schema, table->schema, table->name);
        int place = then ? table_column(then, found->name) : -1;

        added = place < 0 ? NULL : &then->columns[place];
    }
    if (!added || (*added->generated && *found->generated))
        return true;
    Arena arena = {0};
    Cell there = fill_of(added, &added->type, table->dialect, &arena);
    Cell here = fill_of(found, &added->type, target->dialect, &arena);
    bool is_same = there.state != CELL_ABSENT && cell_equal(here, there) &&
                   (here.state != CELL_NULL || found->nullable) &&
                   (target->dialect == DIALECT_SQLITE ||
                    type_holds(&found->type, &added->type, target->dialect == table->dialect));

    arena_free(&arena);
    return is_same ||
           FAIL(err, ERROR_REFUSED,
                "drop the column, which replay adds when it comes to that change; or "
                "wait for the writer's next full backup",
                "it has a column \"%s\" that the source added only after the full backup, "
                "and its default would not give the rows what the source gave them",
                found->name);
}

static bool check_columns(const Target *target, const Table *found, const Table *wanted,
                          Later later, Error *err)
{
    bool same_engine = target->dialect == wanted->dialect;

    for (const Column *column = wanted->columns; column < wanted->columns + wanted->column_count;
         column++) {
        int place = table_column(found, column->name);

        if (place < 0)
            return FAIL(err, ERROR_REFUSED, misfit_hint, "it has no column \"%s\"", column->name);
        const Column *has = &found->columns[place];
        /* Where the target cannot compute a column, tailrace does, and stores it. */
        if (*has->generated ? !*column->generated : *column->generated && same_engine)
            return FAIL(err, ERROR_REFUSED, misfit_hint,
                        "its column \"%s\" is %sgenerated, and the chain's is%s", column->name,
                        *has->generated ? "" : "not ", *has->generated ? " not" : "");
        /* SQLite's columns hold any value, but for those that describe refuses. */
        if (target->dialect != DIALECT_SQLITE &&
            !type_holds(&has->type, &column->type, same_engine))
            return refuse_type(has, column, err);
    }
    for (const Column *column = found->columns; column < found->columns + found->column_count;
         column++) {
        if (table_column(wanted, column->name) >= 0)
            continue;
        if (!check_early_column(target, wanted, column, later, err))
            return false;
        if (!column->nullable && column->default_kind == DEFAULT_NONE && !*column->generated &&
            !column->type.auto_increment)
            return FAIL(err, ERROR_REFUSED, misfit_hint,
                        "its column \"%s\" needs a value, and the chain has none for it",
                        column->name);
    }
    return true;
}

/* Replay finds rows by the chain's primary key, which must therefore be a key here too. */
static bool check_key(const Table *found, const Table *wanted, Error *err)
{
    const Index *key = wanted->primary_key;

    for (size_t i = 0; key && i <= found->index_count; i++) {
        const Index *index = i == 0 ? found->primary_key : &found->indexes[i - 1];
        bool is_same = index && index->part_count == key->part_count;

        for (size_t part = 0; is_same && part < key->part_count; part++)
            is_same = index_has_column(index, key->parts[part].column);
        if (is_same)
            return true;
    }
    return !key ||
           FAIL(err, ERROR_REFUSED, misfit_hint,
                "it lacks the chain's primary key, which starts with \"%s\"", key->parts[0].column);
}

static bool check_fit(const Target *target, const Table *found, const Table *wanted, Later later,
                      Error *err)
{
    return (check_columns(target, found, wanted, later, err) && check_key(found, wanted, err)) ||
           WRAP(err, "table %s does not fit the chain", wanted->name);
}

static bool describe(Target *target, const Table *table, Arena *arena, const Table **out,
                     Error *err)
{
    return target->ops->describe(target, table->schema, table->name, table->dialect, arena, out,
                                 err);
}

bool prepared_find(Target *target, const Chain *chain, size_t index, const Schema *full,
                   Arena *arena, Prepared *out, Error *err)
{
    Later later = {chain->links + index + 1, chain->link_count - index - 1};
    Survey survey = {0};
    bool ok = target->ops->survey(target, arena, &survey, err);

    *out = (Prepared){.found = arena_alloc(arena, full->table_count, sizeof(bool))};
    for (size_t i = 0; ok && survey.tables.count && i < full->table_count; i++) {
        const Table *table = &full->tables[i], *found;
        Arena described = {0};
        bool has_rows = false;

        ok = describe(target, table, &described, &found, err) &&
             (!found || target->ops->has_rows(target, table, &has_rows, err));
        if (ok && has_rows)
            ok = FAIL(
                err, ERROR_REFUSED,
                "empty it, if the target was prepared for this chain; or use --at-chain-id ID "
                "if it was restored from the chain; or --reseed --yes to replace the chain's "
                "tables, and lose their rows",
                "%s is not empty and has no cursor: table %s has rows", target->name, table->name);
        if (ok && found) {
            ok = check_fit(target, found, table, later, err);
            out->has_misfit = !ok;
            out->found[i] = true;
            out->found_count++;
        }
        arena_free(&described);
    }
    /* With none of the chain's tables, it is more likely the wrong database than a prepared one. */
    if (ok && survey.tables.count && !out->found_count)
        return FAIL(err, ERROR_REFUSED,
                    "use an empty database; or --at-chain-id ID if this one was restored from the "
                    "chain; or --reseed --yes to replace the chain's tables in it",
                    "%s is not empty and has no cursor: it holds %zu table%s, such as %s",
                    target->name, survey.tables.count, text_plural(survey.tables.count),
                    survey.tables.items[0]);
    return ok;
}

bool prepared_find_again(Target *target, const Schema *old, const Schema *full, Arena *arena,
                         Prepared *out, Error *err)
{
    bool ok = true;

    *out = (Prepared){.found = arena_alloc(arena, full->table_count, sizeof(bool))};
    for (size_t i = 0; ok && i < full->table_count; i++) {
        const Table *table = &full->tables[i], *found = NULL;
        const Table *former = schema_table(old, table->schema, table->name);
        Arena described = {0};

        ok = describe(target, table, &described, &found, err) &&
             (!found || (former && check_fit(target, found, former, (Later){0}, err)) ||
              check_fit(target, found, table, (Later){0}, err));
        out->found[i] = ok && found;
        out->found_count += out->found[i];
        if (!ok && err->kind == ERROR_REFUSED) {
            log_warn("%s; the reseed replaces it with one made from the chain", err->message);
            ok = true;
        }
        arena_free(&described);
    }
    return ok;
}
