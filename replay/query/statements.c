/* A depth-first search over "waits for": a statement is written once all that it waits for are. */
#include "replay/query/statements.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/query/constraints.h"
#include "replay/query/row_file.h"

#define NO_STATEMENT UINT32_MAX
#define HINT_BY_HAND "use --format jsonl, or --exclude-table, and change those rows by hand"

/* PENDING -> ON_PATH -> WRITTEN. Breaking a circle takes those beyond the break back to PENDING. */
typedef enum { PENDING, ON_PATH, WRITTEN } Progress;

typedef struct {
    uint64_t offset; /* in the file, of the row before and then the row after */
    uint32_t table;  /* its place in the schema */
    uint8_t op;      /* a RowOp */
    uint8_t progress;
    bool holds_spare; /* its row has a made-up value for now */
} Statement;

/* Once statement is written, those that wait for hash may go on. */
typedef struct {
    uint64_t hash;
    uint32_t statement; /* NO_STATEMENT once an extra step has done that */
} Release;

/* A statement on the path, and the wait that is being looked into. */
typedef struct {
    uint32_t statement, constraint;
    size_t release; /* SIZE_MAX until that constraint's first is found */
} Visit;

/* A statement's rows, as read back. */
typedef struct {
    ReadRow before, after;
    const Constraints *constraints;
    const Table *table;
} Loaded;

struct Statements {
    const Schema *schema;
    ScriptMode mode;
    size_t budget_bytes;
    Constraints *constraints; /* for each table; made when it is first met */
    RowFile *file;
    Statement *items;
    size_t count;
    Release *releases; /* sorted, once writing has begun */
    size_t release_count;
    Visit *path;
    size_t depth;
    unsigned spares_held, next_spare;
    Loaded waiter, awaited;
    Sink *sink;
    Arena arena;
};

Statements *statements_new(const Schema *schema, ScriptMode mode, size_t budget_bytes)
{
    Statements *s = mem_alloc(1, sizeof *s);

    *s = (Statements){.schema = schema, .mode = mode, .budget_bytes = budget_bytes / 2};
    s->constraints = arena_alloc(&s->arena, schema->table_count, sizeof *s->constraints);
    s->file = row_file_new(budget_bytes / 2);
    return s;
}

void statements_free(Statements *s)
{
    if (!s)
        return;
    read_row_free(&s->waiter.before);
    read_row_free(&s->waiter.after);
    read_row_free(&s->awaited.before);
    read_row_free(&s->awaited.after);
    row_file_free(s->file);
    free(s->items);
    free(s->releases);
    free(s->path);
    arena_free(&s->arena);
    free(s);
}

static bool store(Statements *s, uint32_t index, RowChange change, Error *err)
{
    Statement *statement = &s->items[index];
    size_t width = s->schema->tables[statement->table].column_count;

    statement->offset = row_file_size(s->file);
    statement->op = !change.before ? ROWS_INSERT : change.after ? ROWS_UPDATE : ROWS_DELETE;
    return row_file_add(s->file, change.before, width, err) &&
           row_file_add(s->file, change.after, width, err);
}

static bool load(Statements *s, uint32_t index, Loaded *out, Error *err)
{
    uint64_t offset = s->items[index].offset;

    out->constraints = &s->constraints[s->items[index].table];
    out->table = out->constraints->script.table;
    return row_file_read(s->file, &offset, &out->before, err) &&
           row_file_read(s->file, &offset, &out->after, err);
}

static RowChange change_of(const Loaded *loaded)
{
    return (RowChange){loaded->before.cells, loaded->after.cells};
}

bool statements_add(Statements *s, const Table *table, RowChange change, Error *err)
{
    uint32_t place = (uint32_t)(table - s->schema->tables), index = (uint32_t)s->count;
    Constraints *constraints = &s->constraints[place];

    assert(place < s->schema->table_count && (change.before || change.after));
    if (s->count * sizeof(Statement) + s->release_count * sizeof(Release) > s->budget_bytes ||
        index == NO_STATEMENT - 1)
        return FAIL(err, ERROR_USAGE, "give more --memory, or take fewer tables with --table",
                    "more than %zu statements cannot be put in order within --memory", s->count);
    if (!constraints->script.table)
        *constraints = constraints_of(s->schema, table, &s->arena);
    ARRAY_PUSH(s->items, s->count, (Statement){.table = place});
    for (size_t i = 0; i < constraints->count; i++) {
        uint64_t hash;

        if (constraint_frees(table, &constraints->items[i], change, &hash))
            ARRAY_PUSH(s->releases, s->release_count, (Release){hash, index});
    }
    return store(s, index, change, err);
}

static int compare_releases(const void *left, const void *right)
{
    const Release *a = left, *b = right;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->statement > b->statement) - (a->statement < b->statement);
}

static size_t first_release(const Statements *s, uint64_t hash)
{
    size_t low = 0, high = s->release_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (s->releases[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves visit on to the next statement that it still waits for. s->waiter has its rows. */
static uint32_t next_awaited(const Statements *s, Visit *visit)
{
    const Constraints *constraints = s->waiter.constraints;

    for (; visit->constraint < constraints->count; visit->constraint++, visit->release = SIZE_MAX) {
        const Constraint *constraint = &constraints->items[visit->constraint];
        uint64_t hash;

        if (!constraint_waits(s->waiter.table, constraint, change_of(&s->waiter), &hash))
            continue;
        /* MySQL checks row by row, so a row that points at itself is in its own way. */
        bool blocks_itself = s->schema->dialect == DIALECT_MYSQL && !s->waiter.after.cells &&
                             constraint->kind == CONSTRAINT_PARENT &&
                             constraint->key->on_delete != FK_CASCADE;
        if (visit->release == SIZE_MAX)
            visit->release = first_release(s, hash);
        for (; visit->release < s->release_count && s->releases[visit->release].hash == hash;
             visit->release++) {
            uint32_t other = s->releases[visit->release].statement;

            if (other != NO_STATEMENT && (other != visit->statement || blocks_itself) &&
                s->items[other].progress != WRITTEN)
                return other;
        }
    }
    return NO_STATEMENT;
}

static bool write_change(Statements *s, const Loaded *loaded, RowChange change, Error *err)
{
    script_change(&loaded->constraints->script, change.before, change.after, s->mode,
                  &s->sink->text);
    return sink_flush_if_full(s->sink, err);
}

/* The ways to end one wait of a circle, from the most harmless on. */
typedef enum {
    BY_CASCADE,  /* the parent's key changes first, and ON UPDATE CASCADE takes the child along */
    BY_NULL,     /* a row gives its value up early, or points at its parent late, by way of NULL */
    BY_REINSERT, /* a row that nothing can point at is deleted early, and inserted again */
    BY_SPARE,    /* a row holds a made-up value in between */
    BY_IGNORING, /* the values may not collide at all; if they do, the database will say so */
    REMEDY_COUNT,
} Remedy;

/* The child is written with NULL for now, and a new statement points it at its parent. */
static bool point_later(Statements *s, const Visit *visit, const Constraint *constraint,
                        Arena *arena, bool *done, Error *err)
{
    RowChange change = change_of(&s->waiter);
    Cell *between = arena_copy(arena, change.after, s->waiter.table->column_count, sizeof(Cell));
    uint32_t table = s->items[visit->statement].table;

    *done = constraints_set_null(s->waiter.constraints, constraint, between);
    if (!*done)
        return true;
    ARRAY_PUSH(s->items, s->count, (Statement){.table = table});
    return store(s, visit->statement, (RowChange){change.before, between}, err) &&
           store(s, (uint32_t)s->count - 1, (RowChange){between, change.after}, err);
}

/* The awaited row lets go of its value now, and takes the rest of its change later. */
static bool release_early(Statements *s, const Visit *visit, const Constraint *constraint,
                          Remedy remedy, Arena *arena, bool *done, Error *err)
{
    Release *release = &s->releases[visit->release];
    const Constraints *theirs = s->awaited.constraints;
    RowChange change = change_of(&s->awaited);
    Cell *between = arena_copy(arena, change.before, s->awaited.table->column_count, sizeof(Cell));
    bool is_unique = constraint->kind == CONSTRAINT_UNIQUE;
    Constraint child = {.columns = constraint->child_columns};

    switch (remedy) {
    case BY_CASCADE:
        *done = !is_unique && s->waiter.after.cells && constraint->key->on_update == FK_CASCADE;
        for (size_t i = 0; *done && i < child.columns.count; i++)
            between[child.columns.places[i]] = s->waiter.after.cells[constraint->columns.places[i]];
        break;
    case BY_NULL:
        *done = constraints_set_null(theirs, is_unique ? constraint : &child, between);
        break;
    case BY_REINSERT:
        *done = s->mode == SCRIPT_PLAIN && change.after && theirs->script.referrer_count == 0;
        between = NULL;
        break;
    case BY_SPARE:
        *done =
            is_unique && constraints_set_spare(theirs, constraint, s->next_spare, between, arena);
        s->next_spare += *done;
        s->spares_held += *done && !s->items[release->statement].holds_spare;
        s->items[release->statement].holds_spare |= *done;
        break;
    default:
        *done = constraint->is_guess;
    }
    if (!*done)
        return true;
    uint32_t awaited = release->statement;
    release->statement = NO_STATEMENT;
    return (remedy == BY_CASCADE ||
            write_change(s, &s->awaited, (RowChange){change.before, between}, err)) &&
           store(s, awaited, (RowChange){between, change.after}, err);
}

static bool try_remedy(Statements *s, const Visit *visit, Remedy remedy, bool *done, Error *err)
{
    Arena arena = {0};
    bool ok = load(s, visit->statement, &s->waiter, err) &&
              load(s, s->releases[visit->release].statement, &s->awaited, err);

    if (ok) {
        const Constraint *constraint = &s->waiter.constraints->items[visit->constraint];

        if (constraint->kind == CONSTRAINT_CHILD)
            ok = remedy != BY_NULL || point_later(s, visit, constraint, &arena, done, err);
        else if (s->awaited.before.cells)
            ok = release_early(s, visit, constraint, remedy, &arena, done, err);
        else { /* it has been deleted already, for another key's sake */
            s->releases[visit->release].statement = NO_STATEMENT;
            *done = true;
        }
    }
    arena_free(&arena);
    return ok;
}

/* The last statement of the path waits for first, which is on the path too. */
static bool break_circle(Statements *s, uint32_t first, Error *err)
{
    for (Remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
        size_t at = s->depth;
        bool done = false;

        do {
            if (!try_remedy(s, &s->path[--at], remedy, &done, err))
                return false;
        } while (!done && s->path[at].statement != first);
        if (!done)
            continue;
        while (s->depth > at + 1)
            s->items[s->path[--s->depth].statement].progress = PENDING;
        return true;
    }
    return FAIL(err, ERROR_REFUSED, HINT_BY_HAND,
                "rows of %s wait for each other under its keys, so no order of statements keeps "
                "those in force",
                s->waiter.table->name);
}

/* The children that point at the value in both states have no statement, and yet the statement
 * that takes the value from its old row would cascade to them. */
static bool check_no_cascade(const Statements *s, const Visit *visit, Error *err)
{
    const Constraint *constraint = &s->waiter.constraints->items[visit->constraint];

    return constraint->kind != CONSTRAINT_UNIQUE ||
           !constraints_cascade_from(s->waiter.constraints, constraint) ||
           FAIL(err, ERROR_REFUSED, HINT_BY_HAND,
                "a value of %s passes from one row of %s to another, and a foreign key would "
                "cascade from it to rows that must not change",
                constraint->index->name, s->waiter.table->name);
}

static void enter(Statements *s, uint32_t index)
{
    s->items[index].progress = ON_PATH;
    ARRAY_PUSH(s->path, s->depth, (Visit){.statement = index, .release = SIZE_MAX});
}

static bool write_with_all_it_awaits(Statements *s, uint32_t index, Error *err)
{
    for (enter(s, index); s->depth > 0;) {
        Visit *visit = &s->path[s->depth - 1];

        if (!stop_check(err) || !load(s, visit->statement, &s->waiter, err))
            return false;
        uint32_t awaited = next_awaited(s, visit);
        if (awaited == NO_STATEMENT) {
            s->items[visit->statement].progress = WRITTEN;
            s->spares_held -= s->items[visit->statement].holds_spare;
            s->next_spare = s->spares_held ? s->next_spare : 0;
            s->depth--;
            if (!write_change(s, &s->waiter, change_of(&s->waiter), err))
                return false;
            continue;
        }
        if (!check_no_cascade(s, visit, err))
            return false;
        if (s->items[awaited].progress == PENDING)
            enter(s, awaited);
        else if (!break_circle(s, awaited, err))
            return false;
    }
    return true;
}

bool statements_write(Statements *s, Sink *sink, Error *err)
{
    /* This order also suits most constraints that cannot be looked into, such as exclusions. A last
     * round takes the statements that breaking a circle has added or changed. */
    static const RowOp rounds[] = {ROWS_DELETE, ROWS_UPDATE, ROWS_INSERT};

    s->sink = sink;
    if (s->release_count)
        qsort(s->releases, s->release_count, sizeof *s->releases, compare_releases);
    for (size_t round = 0; round <= ARRAY_LEN(rounds); round++)
        for (uint32_t i = 0; i < s->count; i++)
            if (s->items[i].progress == PENDING &&
                (round == ARRAY_LEN(rounds) || s->items[i].op == rounds[round]) &&
                !write_with_all_it_awaits(s, i, err))
                return false;
    return true;
}
