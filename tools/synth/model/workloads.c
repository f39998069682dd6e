#include "tools/synth/model/workloads.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"

#define KEEP SYNTH_ABSENT
#define ROW(...) ((const char *const[]){__VA_ARGS__})
#define WIDE_NOTES 24
#define WIDE_BODY_BYTES 6000
#define KEYLESS_QUEUE_ROWS 200
#define LARGE_BODY_BYTES 30000000

static unsigned below(Work *work, size_t bound)
{
    return (unsigned)random_below(&work->random, bound);
}

static const char *number(Work *work, int64_t value)
{
    return arena_printf(&work->scratch, "%" PRId64, value);
}

static const char *next_id(Work *work)
{
    return number(work, (int64_t)++work->serial);
}

static const char *any_number(Work *work)
{
    return number(work, below(work, 1000000));
}

static const char *letters(Work *work, size_t size)
{
    char *out = arena_alloc(&work->scratch, size + 1, 1);
    uint64_t bits = 0;

    for (size_t i = 0; i < size; i++, bits >>= 5) {
        if (i % 12 == 0)
            bits = random_next(&work->random);
        out[i] = "abcdefghijklmnopqrstuvwxyz eaiot"[bits & 31];
    }
    return out;
}

static const char *instant(Work *work)
{
    unsigned second = below(work, 86400), day = 1 + below(work, 28);

    return arena_printf(&work->scratch, "2026-01-%02u %02u:%02u:%02u+00", day, second / 3600,
                        second / 60 % 60, second % 60);
}

static const char *uuid(Work *work)
{
    uint64_t high = random_next(&work->random), low = random_next(&work->random);

    return arena_printf(&work->scratch, "%08x-%04x-4%03x-8%03x-%012" PRIx64, (uint32_t)(high >> 32),
                        (uint16_t)(high >> 16), (unsigned)(high & 0xfff), (unsigned)(low >> 52),
                        low & UINT64_C(0xffffffffffff));
}

/* Keys stand as jsonb orders them: the shorter first. */
static const char *document(Work *work)
{
    unsigned score = below(work, 10000);
    const char *bio = letters(work, 60), *tag = letters(work, 8);

    return arena_printf(
        &work->scratch,
        "{\"bio\": \"%s\", \"tags\": [\"%s\", \"new\"], \"prefs\": {\"mail\": true, "
        "\"theme\": \"dark\"}, \"score\": %u}",
        bio, tag, score);
}

static SourceTable *create(Work *work, const char *spec)
{
    return source_create(work->source, synth_table(work->source->writer, spec));
}

static SourceTable *table_at(const Work *work, size_t place)
{
    return work->source->tables[place];
}

typedef void Inserter(Work *work, SourceTable *table);

static void fill(Work *work, SourceTable *table, size_t rows, Inserter *insert)
{
    for (size_t i = 0; i < rows || i == 0; i++) {
        insert(work, table);
        arena_free(&work->scratch);
    }
}

/* Inserts or deletes with these chances. If it does neither, the caller updates. */
static bool churn(Work *work, SourceTable *table, unsigned insert_percent, unsigned delete_percent,
                  Inserter *insert)
{
    unsigned roll = below(work, 100);

    if (roll < insert_percent || table->count == 0)
        insert(work, table);
    else if (roll < insert_percent + delete_percent)
        source_delete(work->source, table, below(work, table->count));
    else
        return false;
    return true;
}

static void update_any(Work *work, SourceTable *table, SynthValues values)
{
    source_update(work->source, table, below(work, table->count), values);
}

static void insert_account(Work *work, SourceTable *table)
{
    const char *id = number(work, (int64_t)table->count + 1);

    source_insert(work->source, table,
                  ROW(id, "1000", arena_printf(&work->scratch, "account %s", id)));
}

static void create_accounts(Work *work, const char *name, size_t rows)
{
    fill(work,
         create(work, arena_printf(&work->scratch,
                                   "%s(id int pk, balance bigint not null, name text)", name)),
         rows, insert_account);
}

/* Returns the account's id. */
static const char *credit(Work *work, SourceTable *table, int64_t amount)
{
    size_t index = below(work, table->count);
    int64_t balance = strtoll(table->rows[index][1], NULL, 10) + amount;

    /* The last is for the column that bank_migrate adds. */
    source_update(work->source, table, index, ROW(KEEP, number(work, balance), KEEP, KEEP));
    return number(work, (int64_t)index + 1);
}

static void bank_set_up(Work *work)
{
    create_accounts(work, "accounts", work->size.rows);
    create(work, "transfers(id bigint pk auto, payer int not null references accounts(id), "
                 "payee int not null references accounts(id), amount int not null check "
                 "(amount > 0))");
    create(work, "journal(account int, amount int)");
}

static void bank_step(Work *work)
{
    int64_t amount = 1 + below(work, 50);
    const char *payer = credit(work, table_at(work, 0), -amount);
    const char *payee = credit(work, table_at(work, 0), amount);

    source_insert(work->source, table_at(work, 1),
                  ROW(next_id(work), payer, payee, number(work, amount)));
    source_insert(work->source, table_at(work, 2), ROW(payer, number(work, amount)));
}

/* As Django adds a field. The link shows a NOT NULL column with no default, and no value for the
 * rows that were there. */
static const char *bank_migrate(Work *work)
{
    SourceTable *accounts = table_at(work, 0);
    const SynthTable *def =
        synth_table(work->source->writer,
                    "accounts(id int pk, balance bigint not null, name text, tier text not null)");

    work->source->logging = false;
    source_alter(work->source, accounts, def);
    work->source->logging = true;
    for (size_t i = 0; i < accounts->count; i++)
        source_overwrite(accounts, i, def->column_count - 1, "basic");
    accounts->migrated_at = work->source->history_count;
    source_rename(work->source, accounts, def);
    return "ALTER TABLE accounts ADD tier text NOT NULL DEFAULT 'basic', ALTER tier DROP DEFAULT";
}

static void hot_set_up(Work *work)
{
    create_accounts(work, "accounts", work->size.rows);
    create_accounts(work, "tellers", work->size.rows / 10000);
    create_accounts(work, "branches", work->size.rows / 100000);
    create(work, "history(id bigint pk, account int, teller int, branch int, amount int)");
}

static void hot_step(Work *work)
{
    int64_t amount = (int64_t)below(work, 10000) - 5000;
    const char *account = credit(work, table_at(work, 0), amount);
    const char *teller = credit(work, table_at(work, 1), amount);
    const char *branch = credit(work, table_at(work, 2), amount);

    source_insert(work->source, table_at(work, 3),
                  ROW(next_id(work), account, teller, branch, number(work, amount)));
}

static void insert_item(Work *work, SourceTable *table)
{
    const char *quantity = any_number(work), *note = letters(work, 24);

    source_insert(work->source, table, ROW(next_id(work), quantity, note, instant(work)));
}

static void create_items(Work *work, const char *after_each_column)
{
    for (size_t i = 0; i < work->size.tables; i++) {
        const char *spec = arena_printf(&work->scratch,
                                        "items_%03zu(id bigint pk, quantity int not null%s, note "
                                        "text%s, changed timestamptz%s)",
                                        i, after_each_column, after_each_column, after_each_column);

        fill(work, create(work, spec), work->size.rows / work->size.tables, insert_item);
    }
}

static void items_set_up(Work *work)
{
    create_items(work, "");
}

static void indexed_set_up(Work *work)
{
    create_items(work, " index");
}

static void update_item(Work *work, SourceTable *table, size_t index)
{
    const char *quantity = any_number(work);

    source_update(work->source, table, index, ROW(KEEP, quantity, KEEP, instant(work)));
}

static void items_step(Work *work)
{
    SourceTable *table = table_at(work, below(work, work->size.tables));

    if (!churn(work, table, 40, 10, insert_item))
        update_item(work, table, below(work, table->count));
}

static const char *model_spec(Work *work, size_t number, const char *more)
{
    return arena_printf(&work->scratch,
                        "model_%03zu(id bigint pk, owner int not null index, kind varchar(20), "
                        "title text, slug varchar(80) unique, body text, price numeric(10,2), "
                        "live boolean default true, rank int, tags jsonb, created timestamptz, "
                        "changed timestamptz%s)",
                        number, more);
}

/* The rows are all in the first table. The others only make the schema large. */
static void migrations_set_up(Work *work)
{
    fill(work,
         create(work, "items(id bigint pk, quantity int not null, note text, changed timestamptz)"),
         work->size.rows, insert_item);
    for (size_t i = 1; i < work->size.tables; i++)
        create(work, model_spec(work, i, ""));
}

static void migrations_step(Work *work)
{
    update_item(work, table_at(work, 0), below(work, table_at(work, 0)->count));
}

static void migrations_open_link(Work *work, size_t link)
{
    if (link < work->size.tables)
        source_alter(work->source, table_at(work, link),
                     synth_table(work->source->writer, model_spec(work, link, ", added int")));
}

/* Every other change updates a row of the full. The stride is a prime, so no row comes twice. */
static void distinct_step(Work *work)
{
    uint64_t turn = work->source->changes, rows = work->size.rows / work->size.tables;

    if (turn % 2 == 0 && turn / 2 < rows)
        update_item(work, table_at(work, 0), turn / 2 * 2147483647 % rows);
    else
        insert_item(work, table_at(work, 0));
}

static const char *unique_word(Work *work, const char *ending)
{
    unsigned scatter = below(work, 1 << 24);

    return arena_printf(&work->scratch, "%06x.%s%s", scatter, next_id(work), ending);
}

static void insert_keyed(Work *work, SourceTable *table)
{
    const char *key = table == table_at(work, 0) ? uuid(work) : unique_word(work, "/page");
    const char *email = unique_word(work, "@example.com"), *handle = unique_word(work, "");
    const char *body = document(work);

    source_insert(work->source, table, ROW(key, email, handle, body, instant(work)));
}

static void uuid_set_up(Work *work)
{
    static const char rest[] = "email varchar(80) not null unique, handle varchar(40) unique, "
                               "body jsonb, changed timestamptz not null";

    fill(work, create(work, arena_printf(&work->scratch, "users(id uuid pk, %s)", rest)),
         work->size.rows / 2, insert_keyed);
    fill(work, create(work, arena_printf(&work->scratch, "pages(slug varchar(80) pk, %s)", rest)),
         work->size.rows / 2, insert_keyed);
}

static void uuid_step(Work *work)
{
    SourceTable *table = table_at(work, below(work, 2));

    if (churn(work, table, 40, 15, insert_keyed))
        return;
    const char *email = below(work, 5) == 0 ? unique_word(work, "@example.org") : KEEP;
    const char *body = document(work);
    update_any(work, table, ROW(KEEP, email, KEEP, body, instant(work)));
}

static void insert_wide(Work *work, SourceTable *table)
{
    const char *row[3 + WIDE_NOTES] = {next_id(work), "0", letters(work, WIDE_BODY_BYTES)};

    for (size_t i = 3; i < ARRAY_LEN(row); i++)
        row[i] = i % 2 ? letters(work, 20) : any_number(work);
    source_insert(work->source, table, row);
}

static void wide_set_up(Work *work)
{
    Buffer spec = {0};

    buffer_puts(&spec, "articles(id bigint pk, views int, body text");
    for (size_t i = 3; i < 3 + WIDE_NOTES; i++)
        buffer_printf(&spec, ", note_%zu %s", i, i % 2 ? "text" : "int");
    buffer_putc(&spec, ')');
    fill(work, create(work, spec.data), work->size.rows, insert_wide);
    buffer_free(&spec);
}

static void wide_step(Work *work)
{
    const char *values[3 + WIDE_NOTES];

    if (churn(work, table_at(work, 0), 25, 5, insert_wide))
        return;
    for (size_t i = 0; i < ARRAY_LEN(values); i++)
        values[i] = KEEP;
    values[1] = any_number(work);
    if (below(work, 7) == 0)
        values[2] = letters(work, WIDE_BODY_BYTES);
    update_any(work, table_at(work, 0), values);
}

static void insert_event(Work *work, SourceTable *table)
{
    const char *note = letters(work, 30);

    source_insert(work->source, table, ROW(next_id(work), note, instant(work)));
}

static void keyless_set_up(Work *work)
{
    create_accounts(work, "counters", 100);
    fill(work, create(work, "events(n bigint, note text, at timestamptz)"), work->size.rows,
         insert_event);
    fill(work, create(work, "queue(n bigint, note text, at timestamptz)"), KEYLESS_QUEUE_ROWS,
         insert_event);
}

static void keyless_step(Work *work)
{
    unsigned roll = below(work, 100);

    if (roll < 20)
        credit(work, table_at(work, 0), 1);
    else if (roll < 85)
        insert_event(work, table_at(work, 1));
    else if (!churn(work, table_at(work, 2), 33, 33, insert_event))
        update_any(work, table_at(work, 2), ROW(KEEP, KEEP, instant(work)));
}

/* It compresses little, and its line ends have to be unescaped. */
static const char *large_body(Work *work)
{
    char *body = (char *)letters(work, LARGE_BODY_BYTES);

    for (size_t i = 79; i < LARGE_BODY_BYTES; i += 80)
        body[i] = '\n';
    return body;
}

static void insert_large(Work *work, SourceTable *table)
{
    source_insert(work->source, table, ROW(next_id(work), large_body(work)));
}

static void large_row_set_up(Work *work)
{
    fill(work, create(work, "files(id int pk, body text)"), work->size.rows, insert_large);
}

static void large_row_step(Work *work)
{
    if (work->source->changes % 2)
        insert_large(work, table_at(work, 0));
    else
        update_any(work, table_at(work, 0), ROW(KEEP, large_body(work)));
}

const Workload workloads[] = {
    {.name = "bank",
     .summary = "transfers between accounts, and a keyless journal",
     .usual = {.rows = 200, .changes = 20000, .links = 10, .tables = 1, .transaction = 4},
     .set_up = bank_set_up,
     .step = bank_step,
     .migrate = bank_migrate},
    {.name = "hot",
     .summary = "like pgbench: a few hot rows in every transaction",
     .usual = {.rows = 500000, .changes = 400000, .links = 6, .tables = 1, .transaction = 4},
     .set_up = hot_set_up,
     .step = hot_step},
    {.name = "distinct",
     .summary = "no key changes twice, so nothing folds",
     .usual = {.rows = 100000, .changes = 200000, .links = 4, .tables = 1, .transaction = 4},
     .set_up = items_set_up,
     .step = distinct_step},
    {.name = "uuid",
     .summary = "uuid and text keys, JSON, deletes, two unique indexes",
     .usual = {.rows = 50000, .changes = 200000, .links = 4, .tables = 1, .transaction = 4},
     .set_up = uuid_set_up,
     .step = uuid_step},
    {.name = "wide",
     .summary = "27 columns, with a TOAST value that most updates omit",
     .usual = {.rows = 5000, .changes = 30000, .links = 4, .tables = 1, .transaction = 4},
     .set_up = wide_set_up,
     .step = wide_step},
    {.name = "keyless",
     .summary = "keyless tables, mixed with keyed updates",
     .usual = {.rows = 20000, .changes = 100000, .links = 4, .tables = 1, .transaction = 4},
     .set_up = keyless_set_up,
     .step = keyless_step},
    {.name = "many-tables",
     .summary = "changes spread over 500 tables",
     .usual = {.rows = 50000, .changes = 100000, .links = 4, .tables = 500, .transaction = 4},
     .set_up = items_set_up,
     .step = items_step},
    {.name = "migrations",
     .summary = "each link adds a column to one of 500 tables",
     .usual = {.rows = 1000, .changes = 800, .links = 80, .tables = 500, .transaction = 4},
     .set_up = migrations_set_up,
     .step = migrations_step,
     .open_link = migrations_open_link},
    {.name = "tiny-links",
     .summary = "one small transaction in each link",
     .usual = {.rows = 1000, .changes = 8000, .links = 2000, .tables = 1, .transaction = 4},
     .set_up = items_set_up,
     .step = items_step},
    {.name = "large-table",
     .summary = "a small link on a large table",
     .usual = {.rows = 1000000, .changes = 100, .links = 1, .tables = 1, .transaction = 4},
     .set_up = items_set_up,
     .step = items_step},
    {.name = "indexed",
     .summary = "four large tables, with an index on each of their four columns",
     .usual = {.rows = 1000000, .changes = 100, .links = 1, .tables = 4, .transaction = 4},
     .set_up = indexed_set_up,
     .step = items_step},
    {.name = "huge-transaction",
     .summary = "every change in one transaction",
     .usual =
         {.rows = 100000, .changes = 1000000, .links = 1, .tables = 1, .transaction = SIZE_MAX},
     .set_up = items_set_up,
     .step = items_step},
    {.name = "large-row",
     .summary = "rows of 30 MB, updated and inserted in turn",
     .usual = {.rows = 1, .changes = 2, .links = 2, .tables = 1, .transaction = 1},
     .set_up = large_row_set_up,
     .step = large_row_step},
    {0},
};

void work_until(Work *work, const Workload *workload, uint64_t changes)
{
    Source *source = work->source;

    while (source->changes < changes) {
        uint64_t start = source->changes;
        source_begin(source);
        while (source->changes < changes && source->changes - start < work->size.transaction) {
            workload->step(work);
            arena_free(&work->scratch);
        }
        source_commit(source);
    }
}
