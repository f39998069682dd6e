/* What target.h promises of rename, on every kind of target. */
#include "base/text.h"
#include "tests/replay/target/rig.h"

static void rename_one(Rig *rig, RenameKind kind, const char *table, const char *column,
                       const char *from, const char *to)
{
    const Rename rename = {kind, rig_table(rig, table)->schema, table, column, from, to};

    rig_begin(rig);
    MUST(rig, rename, rig->schema, &rename, false);
    /* As after a kill that came before the cursor noted it. */
    if (rig->target->ddl_commits)
        MUST(rig, rename, rig->schema, &rename, false);
    rig_commit(rig);
    rig->schema = renames_apply(rig->schema, (Renames){&rename, 1}, &rig->arena);
}

static void seed_from(Rig *rig, Dialect source, const char *tables, const char *rows)
{
    rig_seed_schema(rig, rig_schema_from(rig, rig_schema_json(tables, source), source), rows);
}

static void the_operator_s_views_and_indexes_follow(Rig *rig)
{
    rig_seed(rig, "t(id int pk, n int check (n > 0), v varchar(9))", "1,5,a");
    database_sql(rig->database, "CREATE VIEW mine AS SELECT id, n FROM t");
    database_sql(rig->database, "CREATE UNIQUE INDEX by_n ON t (n)");
    rename_one(rig, RENAME_TABLE, "t", "", "t", "It's");
    rename_one(rig, RENAME_COLUMN, "It's", "", "n", "a b");
    rig_apply(rig, SETS(rig_inserts(rig, "It's", "2,6,b")));
    assert_sql(rig, "SELECT \"a b\" FROM \"It's\" ORDER BY 1", "5\n6");
    assert_sql(rig, "SELECT * FROM mine ORDER BY 1", "1|5\n2|6");
    assert_non_null(database_refusal(rig->database, "INSERT INTO \"It's\" VALUES (3, 6, 'c')"));
    assert_non_null(database_refusal(rig->database, "INSERT INTO \"It's\" VALUES (3, -1, 'c')"));
}

static void grants_follow(Rig *rig)
{
    bool is_mysql = rig->database->kind == DATABASE_MYSQL;
    const char *reader = is_mysql ? rig->database->name : "PUBLIC";

    if (rig->database->kind == DATABASE_SQLITE)
        return;
    rig_seed(rig, "t(id int pk)", "1");
    if (is_mysql)
        database_sql(rig->database, "CREATE USER %s", reader);
    database_sql(rig->database, "GRANT SELECT ON t TO %s", reader);
    rename_one(rig, RENAME_TABLE, "t", "", "t", "u");
    const char *granted =
        database_sql(rig->database,
                     "SELECT privilege_type FROM information_schema.table_privileges"
                     " WHERE table_name = 'u' AND grantee LIKE '%%%s%%'",
                     reader);
    if (is_mysql)
        database_sql(rig->database, "DROP USER %s", reader);
    assert_string_equal(granted, "SELECT");
}

static void a_name_changes_only_its_case(Rig *rig)
{
    rig_seed(rig, "t(id int pk)", "1");
    rename_one(rig, RENAME_TABLE, "t", "", "t", "T");
    rename_one(rig, RENAME_COLUMN, "T", "", "id", "ID");
    assert_sql(rig, "SELECT \"ID\" FROM \"T\"", "1");
}

static void foreign_keys_come_back_under_the_new_names(Rig *rig)
{
    rig_seed(rig, "p(id int pk); c(id int pk, p int references p(id))", "1,1|1");
    rig_finish(rig, 0);
    rig_apply(rig, SETS(rig_inserts(rig, "c", "2,2"), rig_inserts(rig, "p", "2")));
    rename_one(rig, RENAME_TABLE, "p", "", "p", "parents");
    rename_one(rig, RENAME_COLUMN, "parents", "", "id", "number");
    rename_one(rig, RENAME_TABLE, "c", "", "c", "children");
    rename_one(rig, RENAME_COLUMN, "children", "", "p", "parent");
    rig_finish(rig, 0);
    if (rig->database->kind == DATABASE_SQLITE)
        database_sql(rig->database, "PRAGMA foreign_keys = ON");
    database_sql(rig->database, "INSERT INTO children VALUES (3, 2)");
    assert_non_null(database_refusal(rig->database, "INSERT INTO children VALUES (4, 9)"));
}

/* MySQL's indexes and enums get names that derive from their table's. */
static void later_changes_find_what_was_renamed(Rig *rig)
{
    seed_from(
        rig, DIALECT_MYSQL,
        "s(id int pk, n int, unique i(n)); t(id int pk, n int, e enum('a', 'b'), unique i(n))",
        "1,1|1,1,a");
    rename_one(rig, RENAME_TABLE, "t", "", "t", "u");
    rename_one(rig, RENAME_COLUMN, "u", "", "e", "f");
    rig_must_migrate(rig,
                     rig_schema_from(rig,
                                     rig_schema_json("s(id int pk, n int, unique i(n));"
                                                     "u(id int pk, n int, f enum('a', 'b', 'c'))",
                                                     DIALECT_MYSQL),
                                     DIALECT_MYSQL));
    rig_apply(rig, SETS(rig_inserts(rig, "u", "2,1,c")));
    assert_sql(rig, "SELECT * FROM u ORDER BY 1", "1|1|a\n2|1|c");
}

static void a_label_changes_in_every_column_of_its_type(Rig *rig)
{
    rig_seed(rig, "t(id int pk, e enum m('low', 'high') default 'low'); u(e enum m('low', 'high'))",
             "1,low;2,high|low");
    rename_one(rig, RENAME_LABEL, "t", "e", "low", "it's");
    database_sql(rig->database, "INSERT INTO t (id) VALUES (3)");
    assert_sql(rig, "SELECT * FROM t ORDER BY 1", "1|it's\n2|high\n3|it's");
    assert_sql(rig, "SELECT * FROM u", "it's");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(the_operator_s_views_and_indexes_follow),
        RIG_TEST(grants_follow),
        RIG_TEST(a_name_changes_only_its_case),
        RIG_TEST(foreign_keys_come_back_under_the_new_names),
        RIG_TEST(later_changes_find_what_was_renamed),
        RIG_TEST(a_label_changes_in_every_column_of_its_type),
    };

    return rig_run(tests, ARRAY_LEN(tests), RIG_EVERY_KIND);
}
