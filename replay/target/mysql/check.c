/* Whether a seed would work, and which values would stop replay. Tables are tried as temporary
 * ones, which nobody else sees. */
#include <mysqld_error.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/views.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/values.h"

typedef struct {
    Mydb *db;
    FindingVisitor visit;
    void *context;
    bool fits;
} Report;

/* The server checks rights before it finds that a table is not there, whether they come from the
 * user or from a role. */
static bool check_rights(Report *report, Error *err)
{
    static const struct {
        const char *rights, *probe;
    } probes[] = {
        {"SELECT", "SELECT 1 FROM tailrace_probe"},
        {"INSERT", "INSERT INTO tailrace_probe VALUES (1)"},
        {"UPDATE", "UPDATE tailrace_probe SET a = 1"},
        {"DELETE", "DELETE FROM tailrace_probe"},
        {"CREATE", "CREATE TABLE tailrace_probe LIKE tailrace_probe_too"},
        {"DROP", "DROP TABLE tailrace_probe"},
        {"ALTER", "ALTER TABLE tailrace_probe COMMENT ''"},
    };
    Buffer missing = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < ARRAY_LEN(probes); i++) {
        if (mydb_run(report->db, err, "%s", probes[i].probe))
            continue;
        if (report->db->last_error == ER_TABLEACCESS_DENIED_ERROR ||
            report->db->last_error == ER_DBACCESS_DENIED_ERROR)
            mydb_format(&missing, "%s%s", missing.size ? ", " : "the user lacks ",
                        probes[i].rights);
        else
            ok = err->kind == ERROR_REFUSED;
    }
    if (missing.size)
        buffer_puts(&missing, "; GRANT ALL on the database to it");
    if (ok)
        report->visit(report->context, missing.size ? FINDING_FAIL : FINDING_OK, "rights",
                      missing.size ? missing.data : "the user may create and change tables");
    buffer_free(&missing);
    return ok;
}

/* The server names a missing right before it finds that the table is not there. */
static bool check_triggers(const Report *report, const Schema *schema, Error *err)
{
    Mydb *db = report->db;
    Arena arena = {0};
    const char *problem = NULL;
    size_t count = 0;
    Names tables;

    if (!mydb_run(
            db, err,
            "CREATE TRIGGER tailrace_probe BEFORE INSERT ON tailrace_probe FOR EACH ROW DO 0") &&
        err->kind != ERROR_REFUSED) {
        if (err->kind != ERROR_FAILED)
            return false;
        problem = db->last_error == ER_BINLOG_CREATE_ROUTINE_NEED_SUPER
                      ? err->hint
                      : "the user lacks TRIGGER, without which tailrace can neither see nor hold a "
                        "trigger; GRANT ALL on the database to it";
    }
    problem = problem ? arena_strdup(&arena, problem) : NULL;
    bool lacks_right = db->last_error == ER_TABLEACCESS_DENIED_ERROR;
    bool ok = mydb_query(db, &arena, &tables, err,
                         "SELECT event_object_table FROM information_schema.triggers WHERE "
                         "event_object_schema = database()");
    for (size_t i = 0; i < tables.count; i++)
        count += schema_table(schema, schema->table_count ? schema->tables[0].schema : "",
                              tables.items[i]) != NULL;
    if (ok && problem && (count > 0 || lacks_right))
        report->visit(report->context, count > 0 ? FINDING_FAIL : FINDING_WARN, "triggers",
                      problem);
    else if (ok && count > 0)
        report->visit(
            report->context, FINDING_OK, "triggers",
            arena_printf(&arena, "%zu will be held in tailrace_held until promote", count));
    arena_free(&arena);
    return ok;
}

static void report_values(const Report *report, const Table *table, const MydbLayout *layout)
{
    Buffer text = {0};

    for (size_t i = 0; i < table->column_count; i++) {
        const char *refused = mydb_refused_values(&table->columns[i].type, table->dialect);

        if (refused)
            buffer_printf(&text, "%s%s (%s)", text.size ? ", " : "", table->columns[i].name,
                          refused);
        else if (layout->types[i].is_cut)
            buffer_printf(&text, "%s%s (a key of over %zu characters)", text.size ? ", " : "",
                          table->columns[i].name, layout->types[i].length);
    }
    if (text.size) {
        Buffer line = {0};

        mydb_format(&line, "table %s: replay would stop at some values of %s", table->name,
                    text.data);
        report->visit(report->context, FINDING_WARN, "types", line.data);
        buffer_free(&line);
    }
    buffer_free(&text);
}

static bool try_table(Mydb *db, const Table *table, const MydbLayout *layout, Error *err)
{
    if (mydb_create_table(db, table, layout, "TEMPORARY", "tailrace_trial", err))
        return mydb_run(db, err, "DROP TEMPORARY TABLE tailrace_trial");
    /* Replay itself needs no right to make temporary tables. */
    return db->last_error == ER_DBACCESS_DENIED_ERROR ||
           db->last_error == ER_TABLEACCESS_DENIED_ERROR;
}

static bool check_table(Report *report, const Table *table, Error *err)
{
    Arena arena = {0};
    MydbLayout layout;
    bool ok = mydb_layout(report->db, table, &arena, &layout, err) &&
              try_table(report->db, table, &layout, err);

    if (ok) {
        notes_report(layout.notes, report->visit, report->context);
        report_values(report, table, &layout);
    } else if (err->kind == ERROR_REFUSED) {
        notes_report_refusal(err, report->visit, report->context);
        report->fits = false;
    }
    arena_free(&arena);
    return ok || err->kind == ERROR_REFUSED;
}

bool mydb_check(Target *target, const Schema *schema, FindingVisitor visit, void *context,
                Error *err)
{
    Report report = {.db = mydb_of(target), .visit = visit, .context = context, .fits = true};
    Error found;

    if (!check_rights(&report, err) || !check_triggers(&report, schema, err))
        return false;
    if (!mydb_check_names(report.db, schema, &found)) {
        notes_report_refusal(&found, visit, context);
        return true;
    }
    for (size_t i = 0; i < schema->table_count; i++)
        if (!check_table(&report, &schema->tables[i], err))
            return false;
    views_check(schema, DIALECT_MYSQL, visit, context);
    if (report.fits)
        visit(context, FINDING_OK, "types", "every table can be made here");
    return true;
}
