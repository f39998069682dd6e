#include "chain/schema.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

/* Takes JSON with ' for ". */
static const Schema *parse_table(const char *members, Arena *arena, Error *err)
{
    char *text = arena_strdup(arena, env_text("{'Tables':[{'Name':'t',%s}]}", members));

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return schema_parse(text, DIALECT_POSTGRES, arena, err);
}

typedef struct {
    const char *name; /* the type as described, or part of the refusal */
    const char *json;
} Case;

static const Case types[] = {
    {"bigint unsigned", "'Integer','width':64,'unsigned':true"},
    {"numeric(5,-2)", "'Decimal','precision':5,'scale':-2"},
    {"numeric", "'Decimal','decimal_unconstrained':true"},
    {"real", "'Float'"},
    {"timestamp(0)", "'DateTime'"},
    {"timestamptz", "'Timestamp','with_time_zone':true,'temporal_precision_unspecified':true"},
    {"varchar(9)[]", "'Array','element':{'kind':'Varchar','length':9}"},
    {"macaddr", "'Macaddr'"},
    {"year", "'Domain','domain_name':'year','domain_base_type':{'kind':'Integer','width':32}"},
    {"vector(3,4)", "'ExtensionType','name':'vector','modifiers':[3,4]"},
    {"jsonb", "'JSON','binary':true,'a_newer_key':[1]"},
};

static void describes(void **state)
{
    const Case *c = *state;
    Arena arena = {0};
    Buffer text = {0};
    Error err = {0};
    const Schema *schema =
        parse_table(env_text("'Columns':[{'name':'c','type':{'kind':%s}}]", c->json), &arena, &err);

    require_ok(schema, err);
    type_describe(&schema->tables[0].columns[0].type, &text);
    assert_string_equal(buffer_text(&text), c->name);
    buffer_free(&text);
    arena_free(&arena);
}

#define DATE_COLUMN "{'name':'c','type':{'kind':'Date'}}"

static const Case refusals[] = {
    {"table t: column c: unknown type \"Money\"",
     "'Columns':[{'name':'c','type':{'kind':'Money'}}]"},
    {"unknown type \"\"", "'Columns':[{'name':'c','type':{'kind':'Array'}}]"},
    {"unknown integer width 12", "'Columns':[{'name':'c','type':{'kind':'Integer','width':12}}]"},
    {"column c is listed twice", "'Columns':[" DATE_COLUMN "," DATE_COLUMN "]"},
    {"which is no column", "'Columns':[" DATE_COLUMN "],'PrimaryKey':{'Columns':[{'Column':'d'}]}"},
    {"\"Columns\" is not a list", "'Columns':7"},
    {"\"name\" is not text without a NUL", "'Columns':[{'name':'a\\u0000b'}]"},
    {"\"OnDelete\" is 5", "'ForeignKeys':[{'OnDelete':5}]"},
};

static void refuses(void **state)
{
    const Case *c = *state;
    Arena arena = {0};
    Error err = {0};

    assert_null(parse_table(c->json, &arena, &err));
    assert_int_equal(err.kind, ERROR_DAMAGED);
    assert_contains(err.message, c->name);
    arena_free(&arena);
}

static void an_exclusions_index_is_left_out_and_a_nul_default_is_kept(void **state)
{
    (void)state;
    Arena arena = {0};
    Error err = {0};
    const Schema *schema = parse_table(
        "'Columns':[{'name':'c','type':{'kind':'Blob'},"
        "'default':{'kind':'Literal','value':'a\\u0000'}}],"
        "'Indexes':[{'Name':'x','Kind':4},{'Name':'y','Kind':6,'Columns':[{'Length':32}]}],"
        "'ExcludeConstraints':[{'Name':'x','Definition':'EXCLUDE'}]",
        &arena, &err);

    require_ok(schema, err);
    const Table *table = &schema->tables[0];
    assert_int_equal(table->index_count, 1);
    assert_string_equal(table->indexes[0].method, "spatial");
    assert_int_equal(table->indexes[0].parts[0].prefix_length, 0);
    assert_string_equal(table->exclusions[0].expr, "EXCLUDE");
    assert_string_equal(table->columns[0].default_text, "0x6100");
    assert_string_equal(table->columns[0].default_dialect, "hexbytes");
    arena_free(&arena);
}

static void pagila_has_keys_domains_views_and_sequences(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_real("pagila/store");
    const Link *full = chain_rig_tick(rig, WHOLE_CHAIN)->links[0];
    const Table *film = schema_table(full->schema, "public", "film");
    Arena arena = {0};
    Error err = {0};
    Sequences sequences;

    require(film && film->primary_key && film->foreign_key_count && full->schema->view_count);
    assert_null(schema_table(full->schema, "other", "film"));
    assert_string_equal(film->primary_key->parts[0].column, "film_id");
    assert_string_equal(film->foreign_keys[0].parent_table, "language");
    const Type *year = &film->columns[table_column(film, "release_year")].type;
    assert_int_equal(year->check_count, 1);
    assert_int_equal(type_base(year)->kind, TYPE_INTEGER);
    assert_true(names_contain(film->columns[table_column(film, "rating")].type.labels, "PG-13"));

    require_ok(sequences_parse(full->sequences, &arena, &sequences, &err), err);
    require(sequences.count > 0);
    assert_int_equal(sequences.items[0].max_value, INT64_MAX);
    const Schema *again =
        schema_parse(schema_text(full->schema, &arena), DIALECT_POSTGRES, &arena, &err);
    require_ok(again, err);
    assert_int_equal(again->table_count, full->schema->table_count);
    arena_free(&arena);
    chain_rig_free(rig);
}

static void mysql_tables_match_on_the_name_alone(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_real("mariadb/store");
    const Schema *schema = chain_rig_tick(rig, WHOLE_CHAIN)->links[0]->schema;

    assert_int_equal(schema->dialect, DIALECT_MYSQL);
    assert_ptr_equal(schema_table(schema, "database", schema->tables[0].name), &schema->tables[0]);
    chain_rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exclusions_index_is_left_out_and_a_nul_default_is_kept),
        cmocka_unit_test(pagila_has_keys_domains_views_and_sequences),
        cmocka_unit_test(mysql_tables_match_on_the_name_alone),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(types, describes);
    failures += RUN_TABLE(refusals, refuses);
    return failures;
}
