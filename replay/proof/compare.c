#include "replay/proof/compare.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <xxhash.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/random.h"
#include "base/stop.h"
#include "base/task.h"
#include "replay/rows/identity.h"
#include "replay/rows/spool.h"
#include "replay/target/common/convert.h"

enum {
    CACHE_LINE_BYTES = 128,
    ROWS_BETWEEN_CHECKS = 4096,
    MOST_ROWS_FOR_EXAMPLES = 10000,
    FEWEST_BUCKETS = 1024,
    MOST_BUCKETS = 65536,
    ROWS_PER_BUCKET = 64, /* until there are MOST_BUCKETS */
    MATCHING_BYTES = 128, /* what it costs to match a row, beside its cells */
    SUMS_AGREE = INT32_MAX,
};

/* Stands for the rows of one bucket, in whatever order they came. Each comparison draws a new seed
 * for the hash, so nobody can prepare rows whose sums collide. */
typedef struct {
    uint64_t low, high;
    uint64_t bytes; /* that matching them would take; not compared */
    uint64_t rows;
} Sum;

typedef struct Comparison Comparison;

typedef enum { SIDE_RIGHT, SIDE_HELD, SIDE_COUNT } SideName;

/* Each is written for every row by a thread of its own, so they must not share a cache line. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) Comparison *comparison;
    SideName name;
    const RowSource *source;
    RowVisitor step; /* what the present pass does with a row; its context is this Side */
    Sum *sums;
    uint64_t rows; /* read in the present pass */
    Buffer packed;
} Side;

/* Every row here has a cell for each column of table: the right side's are rearranged as read. */
struct Comparison {
    const Table *table;
    const CompareOptions *options;
    Difference *result;
    size_t held_examples; /* how many of its examples are not missing rows */
    size_t share_bytes;
    ColumnList stored;   /* all but the generated columns */
    ColumnList compared; /* those of them that the right side has */
    ColumnList key;      /* picks a row's bucket */
    bool keyed;          /* key is the primary key, so rows that share it are the same row */
    uint64_t seed;
    size_t bucket_count; /* a power of two */
    Side sides[SIDE_COUNT];
    _Atomic bool held_failed;

    /* Only the right side's thread uses these. */
    uint16_t *right_places; /* for each of compared, its place in the right side's table */
    bool *respelled;        /* for each of compared, whether its values must be converted */
    bool *unknown;          /* for each place, whether some right row lacks it */
    Cell *right_row;
    Arena converted;
    /* The right rows, packed, as long as they fit in a share: a small table is fetched once. */
    Buffer kept;
    enum { KEPT_SO_FAR, KEPT_ALL, KEPT_NONE } keeping;

    /* The second pass: the rows of each bucket that differs go to a part that fits in memory. */
    uint32_t *part_of_bucket; /* or SUMS_AGREE */
    Spool *spool;             /* has a part for each side of each of those */
    Arena arena;
};

static void comparison_start(Comparison *c, const Table *table, const RowSource *right,
                             const CompareOptions *options, Difference *out)
{
    Random random = random_from_system();
    size_t count = table->column_count;

    *out = (Difference){0};
    *c = (Comparison){.table = table,
                      .options = options,
                      .result = out,
                      .share_bytes = proof_share_bytes(options->memory_bytes),
                      .seed = random_next(&random)};
    c->sides[SIDE_RIGHT] = (Side){.comparison = c, .name = SIDE_RIGHT, .source = right};

    Identity identity = identity_of(table, &c->arena);
    uint16_t *compared = arena_alloc(&c->arena, count, sizeof *compared);
    c->stored = identity.stored;
    c->compared.places = compared;
    c->right_places = arena_alloc(&c->arena, count, sizeof *c->right_places);
    c->respelled = arena_alloc(&c->arena, count, sizeof *c->respelled);
    c->unknown = arena_alloc(&c->arena, count, sizeof *c->unknown);
    /* Written for every row, and so kept a cache line away from what the other thread reads. */
    size_t margin = CACHE_LINE_BYTES / sizeof(Cell);
    c->right_row = (Cell *)arena_alloc(&c->arena, count + 2 * margin, sizeof(Cell)) + margin;
    for (size_t i = 0; i < c->stored.count; i++) {
        const Column *column = &table->columns[c->stored.places[i]];
        int place = table_column(right->table, column->name);

        if (place < 0 || *right->table->columns[place].generated)
            continue;
        c->right_places[c->compared.count] = (uint16_t)place;
        c->respelled[c->compared.count] =
            convert_respells(&right->table->columns[place].type, &column->type);
        compared[c->compared.count++] = c->stored.places[i];
    }
    c->keyed = identity.primary.count > 0;
    for (size_t i = 0; i < identity.primary.count; i++)
        c->keyed &= column_list_find(c->compared, identity.primary.places[i]) >= 0;
    c->key = c->keyed ? identity.primary : c->compared;
    c->bucket_count = FEWEST_BUCKETS;
    while (c->bucket_count < MOST_BUCKETS && c->bucket_count * 4 * sizeof(Sum) <= c->share_bytes &&
           (right->row_count == 0 || c->bucket_count * ROWS_PER_BUCKET < right->row_count))
        c->bucket_count *= 2;
    c->keeping = right->row_count * c->compared.count * sizeof(uint64_t) > c->share_bytes
                     ? KEPT_NONE
                     : KEPT_SO_FAR;
}

static void comparison_free(Comparison *c)
{
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        free(c->sides[i].sums);
        buffer_free(&c->sides[i].packed);
    }
    buffer_free(&c->kept);
    spool_free(c->spool);
    arena_free(&c->converted);
    arena_free(&c->arena);
}

static bool check_wanted(const Comparison *c, Error *err)
{
    if (c->held_failed || (c->options->cancelled && *c->options->cancelled))
        return FAIL(err, ERROR_STOPPED, NULL, "the comparison of %s was given up", c->table->name);
    return stop_check(err);
}

static void report_progress(const Comparison *c, uint64_t done)
{
    const CompareOptions *options = c->options;
    uint64_t total = c->result->rows ? c->result->rows : c->sides[SIDE_RIGHT].source->row_count;

    if (options->progress)
        options->progress(options->progress_context, c->table->name, done,
                          total > done ? total : done);
}

static bool take_row(void *context, const Cell *row, Error *err)
{
    Side *side = context;

    if (++side->rows % ROWS_BETWEEN_CHECKS == 0) {
        if (!check_wanted(side->comparison, err))
            return false;
        if (side->name == SIDE_HELD)
            report_progress(side->comparison, side->rows);
    }
    return side->step(side, row, err);
}

static bool take_right_row(void *context, const Cell *row, Error *err)
{
    Side *side = context;
    Comparison *c = side->comparison;
    const Table *from = side->source->table;

    if (c->converted.size_bytes)
        arena_free(&c->converted);
    for (size_t i = 0; i < c->compared.count; i++) {
        size_t place = c->compared.places[i], right_place = c->right_places[i];
        const Column *column = &c->table->columns[place];

        c->right_row[place] = row[right_place];
        if (row[right_place].state == CELL_ABSENT)
            c->unknown[place] = true;
        if (c->respelled[i] &&
            !convert_cell(row[right_place], &from->columns[right_place].type, &column->type,
                          from->dialect, &c->converted, &c->right_row[place], err))
            return WRAP(err, "%s.%s", c->table->name, column->name);
    }
    if (c->keeping == KEPT_SO_FAR) {
        row_pack(c->right_row, c->compared, &c->kept);
        /* Rows of no columns take no room, so their number could not be told from kept. */
        if (c->kept.size > c->share_bytes || c->compared.count == 0) {
            buffer_free(&c->kept);
            c->keeping = KEPT_NONE;
        }
    }
    return take_row(side, c->right_row, err);
}

/* One pass of side->step over a side. */
static bool scan_side(void *context, Error *err)
{
    Side *side = context;
    Comparison *c = side->comparison;

    side->rows = 0;
    if (side->name == SIDE_HELD)
        return side->source->scan(side->source, take_row, side, err);
    if (c->keeping == KEPT_ALL) {
        for (Slice rest = buffer_slice(&c->kept); rest.size;) {
            rest = row_unpack(rest, c->compared, c->right_row);
            if (!take_row(side, c->right_row, err))
                return false;
        }
        return true;
    }
    if (!side->source->scan(side->source, take_right_row, side, err))
        return false;
    if (c->keeping == KEPT_SO_FAR)
        c->keeping = KEPT_ALL;
    return true;
}

static Slice pack(Buffer *buffer, const Cell *row, ColumnList columns)
{
    buffer_truncate(buffer, 0);
    row_pack(row, columns, buffer);
    return buffer_slice(buffer);
}

static size_t bucket_of(const Comparison *c, const Cell *row)
{
    return row_hash(row, c->key) & (c->bucket_count - 1);
}

static bool add_to_sum(void *context, const Cell *row, Error *err)
{
    Side *side = context;
    const Comparison *c = side->comparison;
    Sum *sum = &side->sums[bucket_of(c, row)];

    /* Buckets are met in no order, so this one is fetched while the row is hashed. */
    __builtin_prefetch(sum, 1);

    Slice packed = pack(&side->packed, row, c->compared);
    XXH128_hash_t hash = XXH3_128bits_withSeed(packed.data, packed.size, c->seed);
    (void)err;
    sum->low += hash.low64;
    sum->high += hash.high64;
    sum->rows++;
    sum->bytes += packed.size + MATCHING_BYTES;
    /* A held row is set aside whole, with the columns that are not compared. */
    for (size_t i = 0; c->stored.count > c->compared.count && i < c->stored.count; i++)
        sum->bytes += row[c->stored.places[i]].size;
    return true;
}

static bool sum_sides(Comparison *c, Error *err)
{
    Side *right = &c->sides[SIDE_RIGHT], *held = &c->sides[SIDE_HELD];

    Task task = {0};
    Error later;

    for (Side *side = c->sides; side < c->sides + SIDE_COUNT; side++) {
        free(side->sums);
        /* The spare ones keep the two sides' sums out of one cache line. */
        side->sums = mem_alloc(c->bucket_count + CACHE_LINE_BYTES / sizeof(Sum), sizeof(Sum));
        side->step = add_to_sum;
    }
    task_start(&task, true, scan_side, right);
    c->held_failed = !scan_side(held, err);
    if (!task_wait(&task, c->held_failed ? &later : err) || c->held_failed)
        return false;
    c->result->rows = right->rows;
    c->result->held_rows = held->rows;
    return true;
}

/* A cell that the right side does not know cannot pick a bucket, as its row's counterpart would
 * land in another. Returns whether there was any such in the key. */
static bool drop_unknown_from_key(Comparison *c)
{
    bool any = false;

    for (size_t i = 0; i < c->key.count; i++)
        any |= c->unknown[c->key.places[i]];
    if (!any)
        return false;

    uint16_t *places = arena_alloc(&c->arena, c->compared.count, sizeof *places);
    c->keyed = false;
    c->key = (ColumnList){places, 0};
    for (size_t i = 0; i < c->compared.count; i++)
        if (!c->unknown[c->compared.places[i]])
            places[c->key.count++] = c->compared.places[i];
    return true;
}

/* Groups the buckets whose sums differ into parts that fit in memory, and returns how many. */
static size_t plan_parts(Comparison *c)
{
    size_t count = 0;
    uint64_t bytes = 0;

    c->part_of_bucket = arena_alloc(&c->arena, c->bucket_count, sizeof *c->part_of_bucket);
    for (size_t i = 0; i < c->bucket_count; i++) {
        const Sum *right = &c->sides[SIDE_RIGHT].sums[i], *held = &c->sides[SIDE_HELD].sums[i];

        c->part_of_bucket[i] = SUMS_AGREE;
        if (right->low == held->low && right->high == held->high && right->rows == held->rows)
            continue;
        if (count == 0 || bytes + right->bytes + held->bytes > 2 * c->share_bytes) {
            count++;
            bytes = 0;
        }
        bytes += right->bytes + held->bytes;
        c->part_of_bucket[i] = (uint32_t)count - 1;
    }
    return count;
}

static bool set_aside(void *context, const Cell *row, Error *err)
{
    Side *side = context;
    const Comparison *c = side->comparison;
    size_t part = c->part_of_bucket[bucket_of(c, row)];

    return part == SUMS_AGREE ||
           spool_add(c->spool, part * SIDE_COUNT + side->name,
                     pack(&side->packed, row, side->name == SIDE_HELD ? c->stored : c->compared),
                     err);
}

/* Rows are found in no order, so the examples are sorted: rows that the held side has come before
 * missing ones, and then the lowest key first, with numbers read as such. */
static void offer_example(Comparison *c, const Cell *row, bool is_missing)
{
    Difference *result = c->result;
    size_t first = is_missing ? c->held_examples : 0;
    size_t end = is_missing ? result->example_count : c->held_examples;
    Buffer text = {0};

    row_describe(c->table, row, c->key, &text);
    while (first < end && strverscmp(result->examples[first], buffer_text(&text)) < 0)
        first++;
    if (first < DIFFERENCE_MOST_EXAMPLES) {
        memmove(result->examples + first + 1, result->examples + first,
                (DIFFERENCE_MOST_EXAMPLES - first - 1) * sizeof *result->examples);
        snprintf(result->examples[first], sizeof *result->examples, "%s", buffer_text(&text));
        result->example_count += result->example_count < DIFFERENCE_MOST_EXAMPLES;
        c->held_examples += !is_missing && c->held_examples < DIFFERENCE_MOST_EXAMPLES;
    }
    buffer_free(&text);
}

static bool report(Comparison *c, const Cell *held, const Cell *right, Error *err)
{
    Difference *result = c->result;

    result->missing += !held;
    result->extra += !right;
    result->different += held && right;
    if (c->keyed && difference_rows(result) <= MOST_ROWS_FOR_EXAMPLES)
        offer_example(c, held ? held : right, !held);
    return !c->options->visit || c->options->visit(c->options->visit_context, held, right, err);
}

/* A right row that no held row has matched yet. */
typedef struct {
    Slice packed;
    uint64_t copies;
} Wanted;

/* Matches the two sides of one part. */
typedef struct {
    Comparison *comparison;
    Map wanted; /* a packed row to its Wanted */
    /* For each pattern of unknown cells that right rows have, the places; the shortest first. */
    ColumnList *unknowns;
    size_t unknown_count;
    Map unmatched; /* a packed key to the Slice of the held row that has it, but no equal */
    Cell *held, *right;
    Buffer packed;
    Arena arena;
} Matcher;

static void note_unknown_cells(Matcher *m, const Cell *row)
{
    ColumnList compared = m->comparison->compared;
    size_t count = 0, at = 0;

    for (size_t i = 0; i < compared.count; i++)
        count += row[compared.places[i]].state == CELL_ABSENT;
    if (count == 0)
        return;
    for (; at < m->unknown_count && m->unknowns[at].count <= count; at++) {
        size_t absent = 0;

        for (size_t i = 0; i < m->unknowns[at].count; i++)
            absent += row[m->unknowns[at].places[i]].state == CELL_ABSENT;
        if (absent == count)
            return;
    }

    uint16_t *places = arena_alloc(&m->arena, count, sizeof *places);
    for (size_t i = 0, next = 0; i < compared.count; i++)
        if (row[compared.places[i]].state == CELL_ABSENT)
            places[next++] = compared.places[i];
    ARRAY_PUSH(m->unknowns, m->unknown_count, (ColumnList){0});
    memmove(m->unknowns + at + 1, m->unknowns + at,
            (m->unknown_count - at - 1) * sizeof *m->unknowns);
    m->unknowns[at] = (ColumnList){places, count};
}

static bool want_row(void *context, Slice record, Error *err)
{
    Matcher *m = context;
    Wanted *wanted = map_get(&m->wanted, record);

    (void)err;
    if (!wanted) {
        wanted = arena_alloc(&m->arena, 1, sizeof *wanted);
        wanted->packed = arena_slice(&m->arena, record);
        map_put(&m->wanted, record, wanted);
        row_unpack(record, m->comparison->compared, m->right);
        note_unknown_cells(m, m->right);
    }
    wanted->copies++;
    return true;
}

static bool strike_out(Matcher *m, const Cell *row)
{
    Wanted *wanted = map_get(&m->wanted, pack(&m->packed, row, m->comparison->compared));

    if (!wanted || wanted->copies == 0)
        return false;
    wanted->copies--;
    return true;
}

static bool match_held_row(void *context, Slice record, Error *err)
{
    Matcher *m = context;
    Comparison *c = m->comparison;

    row_unpack(record, c->stored, m->held);
    if (strike_out(m, m->held))
        return true;
    for (const ColumnList *list = m->unknowns; list < m->unknowns + m->unknown_count; list++) {
        memcpy(m->right, m->held, c->table->column_count * sizeof(Cell));
        for (size_t i = 0; i < list->count; i++)
            m->right[list->places[i]] = (Cell){0};
        if (strike_out(m, m->right))
            return true;
    }
    /* Only where the target does not enforce the key can a second row have it. */
    if (!c->keyed || map_get(&m->unmatched, pack(&m->packed, m->held, c->key)))
        return report(c, m->held, NULL, err);
    record = arena_slice(&m->arena, record);
    map_put(&m->unmatched, buffer_slice(&m->packed),
            arena_copy(&m->arena, &record, 1, sizeof record));
    return true;
}

/* What is left on both sides under one key is a different row; the rest is missing or extra. */
static bool report_unmatched(Matcher *m, Error *err)
{
    Comparison *c = m->comparison;
    const Wanted *wanted;
    const Slice *held;

    memset(m->right, 0, c->table->column_count * sizeof(Cell));
    for (size_t next = 0; (wanted = map_next(&m->wanted, &next));) {
        row_unpack(wanted->packed, c->compared, m->right);
        for (uint64_t i = 0; i < wanted->copies; i++) {
            held = map_get(&m->unmatched, pack(&m->packed, m->right, c->key));
            if (held) {
                row_unpack(*held, c->stored, m->held);
                map_put(&m->unmatched, buffer_slice(&m->packed), NULL);
            }
            if (!report(c, held ? m->held : NULL, m->right, err))
                return false;
        }
    }
    for (size_t next = 0; (held = map_next(&m->unmatched, &next));) {
        row_unpack(*held, c->stored, m->held);
        if (!report(c, m->held, NULL, err))
            return false;
    }
    return true;
}

static bool match_part(Comparison *c, size_t part, Error *err)
{
    Matcher m = {.comparison = c};

    m.held = arena_alloc(&m.arena, c->table->column_count, sizeof(Cell));
    m.right = arena_alloc(&m.arena, c->table->column_count, sizeof(Cell));
    bool ok = check_wanted(c, err) &&
              spool_take(c->spool, part * SIDE_COUNT + SIDE_RIGHT, want_row, &m, err) &&
              spool_take(c->spool, part * SIDE_COUNT + SIDE_HELD, match_held_row, &m, err) &&
              report_unmatched(&m, err);

    map_free(&m.wanted);
    map_free(&m.unmatched);
    free(m.unknowns);
    buffer_free(&m.packed);
    arena_free(&m.arena);
    return ok;
}

static bool find_differences(Comparison *c, Error *err)
{
    size_t part_count = plan_parts(c);

    if (part_count == 0)
        return true;
    c->spool = spool_new(part_count * SIDE_COUNT, c->share_bytes);
    for (Side *side = c->sides; side < c->sides + SIDE_COUNT; side++) {
        side->step = set_aside;
        if (!scan_side(side, err))
            return false;
    }
    buffer_free(&c->kept);
    for (size_t part = 0; part < part_count; part++)
        if (!match_part(c, part, err))
            return false;
    return true;
}

bool compare_rows(const RowSource *held, const RowSource *right, const CompareOptions *options,
                  Difference *out, Error *err)
{
    Comparison c;

    comparison_start(&c, held->table, right, options, out);
    c.sides[SIDE_HELD] = (Side){.comparison = &c, .name = SIDE_HELD, .source = held};
    bool ok = sum_sides(&c, err) && (!drop_unknown_from_key(&c) || sum_sides(&c, err)) &&
              find_differences(&c, err);

    comparison_free(&c);
    return ok;
}

bool compare_sums(const RowSource *held, const RowSource *right, const CompareOptions *options,
                  bool *equal, Error *err)
{
    Difference found;
    Comparison c;
    bool any_unknown = false;

    comparison_start(&c, held->table, right, options, &found);
    c.sides[SIDE_HELD] = (Side){.comparison = &c, .name = SIDE_HELD, .source = held};
    c.keeping = KEPT_NONE;
    /* No row has to be found again, so one bucket does, and it needs no key. */
    c.bucket_count = 1;
    c.key.count = 0;
    bool ok = sum_sides(&c, err);

    *equal = ok && plan_parts(&c) == 0;
    for (size_t i = 0; i < held->table->column_count; i++)
        any_unknown |= c.unknown[i];
    comparison_free(&c);
    if (!ok || *equal || !any_unknown)
        return ok;
    /* Sums differ over a cell that is not known, though that is no difference. */
    ok = compare_rows(held, right, options, &found, err);
    *equal = difference_rows(&found) == 0;
    return ok;
}

static bool report_missing(void *context, const Cell *row, Error *err)
{
    Side *side = context;

    if (side->rows % ROWS_BETWEEN_CHECKS == 0)
        report_progress(side->comparison, side->rows);
    return report(side->comparison, NULL, row, err);
}

bool compare_with_empty(const Table *table, const RowSource *right, const CompareOptions *options,
                        Difference *out, Error *err)
{
    Comparison c;

    comparison_start(&c, table, right, options, out);
    c.keeping = KEPT_NONE;
    c.sides[SIDE_RIGHT].step = report_missing;
    bool ok = scan_side(&c.sides[SIDE_RIGHT], err);

    out->rows = out->missing;
    comparison_free(&c);
    return ok;
}

void difference_describe(const Difference *difference, const Table *table, Buffer *out)
{
    const Index *key = table->primary_key;

    buffer_printf(out, "%" PRIu64 " missing, %" PRIu64 " extra, %" PRIu64 " different",
                  difference->missing, difference->extra, difference->different);
    if (difference->example_count == 0)
        return;
    assert(key);
    /* "id=5, 7, 9" for a key of one column, else "a=1, b=2; a=1, b=3". */
    buffer_printf(out, " (%s", difference->examples[0]);
    for (size_t i = 1; i < difference->example_count; i++) {
        const char *example = difference->examples[i];
        size_t name_size = strlen(key->parts[0].column) + 1;

        if (key->part_count == 1 && name_size <= strlen(example))
            buffer_printf(out, ", %s", example + name_size);
        else
            buffer_printf(out, "; %s", example);
    }
    buffer_puts(out, difference_rows(difference) > difference->example_count ? ", ...)" : ")");
}
