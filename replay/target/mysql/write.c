#include "replay/target/mysql/write.h"

#include <stdint.h>

#include "base/text.h"
#include "replay/target/common/sql.h"
#include "replay/target/mysql/computed.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/triggers.h"
#include "replay/target/mysql/types.h"
#include "replay/target/mysql/values.h"

/* An update picks each row's value with a CASE, whose cost grows with the square of its rows. */
enum { ROWS_PER_UPDATE = 48, ROWS_PER_LOOKUP = 250, CELL_OVERHEAD_BYTES = 100 };

/* A statement for some of a set's changes. */
typedef struct {
    const Mydb *db;
    const RowSet *set;
    const char *name;
    const RowChange *changes;
    size_t count;
    size_t blank_enums; /* how many it writes; see count_blank_enums */
    Buffer sql;
} Draft;

static const Column *column_at(const Draft *draft, ColumnList list, size_t i)
{
    return &draft->set->table->columns[list.places[i]];
}

static bool add_value(Draft *draft, ColumnList list, size_t i, const Cell *row, Error *err)
{
    return mydb_literal(draft->set->table, column_at(draft, list, i), row[list.places[i]],
                        &draft->sql, err);
}

static bool add_match(Draft *draft, const RowChange *change, Error *err)
{
    return mydb_match(draft->db, draft->set->table, draft->set->match, change->before,
                      set_matching(draft->set), &draft->sql, err);
}

static bool add_where(Draft *draft, Error *err)
{
    ColumnList match = draft->set->match;
    bool as_list = draft->count > 1 && match.count == 1;

    buffer_puts(&draft->sql, " WHERE ");
    if (as_list)
        mydb_format(&draft->sql, "%N IN (", column_at(draft, match, 0)->name);
    for (size_t i = 0; i < draft->count; i++) {
        if (i > 0)
            buffer_puts(&draft->sql, as_list ? "," : " OR ");
        if (as_list ? !add_value(draft, match, 0, draft->changes[i].before, err)
                    : !add_match(draft, &draft->changes[i], err))
            return false;
    }
    buffer_puts(&draft->sql, as_list ? ")" : "");
    if (!draft->set->by_key || draft->set->op == ROWS_ABSENT)
        buffer_puts(&draft->sql, " LIMIT 1");
    return true;
}

/* Outside strict mode, MySQL stores a value that is no label of its ENUM as the empty string. A
 * source may hold those, and strict mode has no way to write one. */
static size_t count_blank_enums(const RowSet *set, const RowChange *change)
{
    size_t count = 0;

    for (size_t i = 0;
         set->table->dialect == DIALECT_MYSQL && set_has_values(set) && i < set->set.count; i++) {
        const Type *type = &set->table->columns[set->set.places[i]].type;
        Cell cell = change->after[set->set.places[i]];

        count += cell.size == 0 && cell.state == CELL_SET && type->kind == TYPE_ENUM &&
                 !names_contain(type->labels, "");
    }
    return count;
}

/* A row with such a value is written alone, with strict mode off for that statement. The batch then
 * counts its warnings, so that nothing else is changed unnoticed. */
static void add_verb(Draft *draft, const char *verb)
{
    if (draft->blank_enums == 0)
        buffer_puts(&draft->sql, verb);
    else if (draft->db->is_mariadb)
        buffer_printf(&draft->sql, "SET STATEMENT sql_mode = '" MYDB_SQL_MODE "' FOR %s", verb);
    else
        buffer_printf(&draft->sql, "%s /*+ SET_VAR(sql_mode = '" MYDB_SQL_MODE "') */", verb);
}

static bool draft_insert(Draft *draft, Error *err)
{
    ColumnList set = draft->set->set;

    add_verb(draft, "INSERT");
    mydb_format(&draft->sql, " INTO %N (", draft->name);
    for (size_t i = 0; i < set.count; i++)
        mydb_format(&draft->sql, i ? ",%N" : "%N", column_at(draft, set, i)->name);
    for (size_t row = 0; row < draft->count; row++) {
        buffer_puts(&draft->sql, row ? "),(" : ") VALUES (");
        for (size_t i = 0; i < set.count; i++) {
            if (i)
                buffer_putc(&draft->sql, ',');
            if (!add_value(draft, set, i, draft->changes[row].after, err))
                return false;
        }
    }
    buffer_putc(&draft->sql, ')');
    return true;
}

static bool is_same_in_all(const Draft *draft, size_t place)
{
    for (size_t row = 1; row < draft->count; row++)
        if (!cell_equal(draft->changes[0].after[place], draft->changes[row].after[place]))
            return false;
    return true;
}

static bool add_assignment(Draft *draft, size_t i, Error *err)
{
    ColumnList set = draft->set->set, match = draft->set->match;

    mydb_format(&draft->sql, "%N=", column_at(draft, set, i)->name);
    if (is_same_in_all(draft, set.places[i]))
        return add_value(draft, set, i, draft->changes[0].after, err);
    buffer_puts(&draft->sql, "CASE ");
    if (match.count == 1)
        sql_name(column_at(draft, match, 0)->name, &draft->sql);
    for (size_t row = 0; row < draft->count; row++) {
        const RowChange *change = &draft->changes[row];

        buffer_puts(&draft->sql, " WHEN ");
        if (match.count == 1 ? !add_value(draft, match, 0, change->before, err)
                             : !add_match(draft, change, err))
            return false;
        buffer_puts(&draft->sql, " THEN ");
        if (!add_value(draft, set, i, change->after, err))
            return false;
    }
    buffer_puts(&draft->sql, " END");
    return true;
}

static bool draft_update(Draft *draft, Error *err)
{
    const RowSet *set = draft->set;
    size_t assigned = 0;

    add_verb(draft, "UPDATE");
    mydb_format(&draft->sql, " %N SET ", draft->name);
    for (size_t i = 0; i < set->set.count; i++) {
        if (draft->count > 1 && column_list_find(set->match, set->set.places[i]) >= 0)
            continue;
        buffer_puts(&draft->sql, assigned++ ? "," : "");
        if (!add_assignment(draft, i, err))
            return false;
    }
    /* Setting a column to itself keeps ON UPDATE from acting, and is no change. */
    for (size_t i = 0; i < set->table->column_count; i++) {
        const Column *column = &set->table->columns[i];

        if ((column->on_update_now && column_list_find(set->set, i) < 0) ||
            (assigned == 0 && !*column->generated))
            mydb_format(&draft->sql, "%s%N=%N", assigned++ ? "," : "", column->name, column->name);
    }
    return add_where(draft, err);
}

static bool draft_statement(Draft *draft, Error *err)
{
    buffer_truncate(&draft->sql, 0);
    if (draft->set->op == ROWS_INSERT)
        return draft_insert(draft, err);
    if (draft->set->op == ROWS_UPDATE)
        return draft_update(draft, err);
    mydb_format(&draft->sql, draft->set->op == ROWS_ABSENT ? "SELECT 1 FROM %N" : "DELETE FROM %N",
                draft->name);
    return draft->set->op == ROWS_CLEAR || add_where(draft, err);
}

static bool matches_all_of(const RowSet *set, const Index *index)
{
    return index && mydb_enforces(set->table, index) &&
           column_list_covers(set->table, set->match, index);
}

/* Only under a key that MySQL enforces does the right count mean that each change found its row. */
static size_t row_limit(const RowSet *set)
{
    if (set->op == ROWS_INSERT)
        return SIZE_MAX;
    bool unique = matches_all_of(set, set->table->primary_key);
    for (size_t i = 0; !unique && i < set->table->index_count; i++)
        unique = matches_all_of(set, &set->table->indexes[i]);
    if (!set->by_key || !unique)
        return 1;
    return set->op == ROWS_UPDATE ? ROWS_PER_UPDATE : ROWS_PER_LOOKUP;
}

/* Escapes can double a value, for which the batch's size leaves room. */
static size_t estimate(const RowSet *set, const RowChange *change)
{
    size_t key = 0, size = 0;

    for (size_t i = 0; set_has_match(set) && i < set->match.count; i++)
        key += change->before[set->match.places[i]].size + CELL_OVERHEAD_BYTES;
    for (size_t i = 0; set_has_values(set) && i < set->set.count; i++)
        size += change->after[set->set.places[i]].size + key + sizeof "'',";
    return size + key + sizeof "(),";
}

static size_t rows_that_fit(const Draft *draft, size_t left, size_t limit)
{
    size_t count = 1, size = left > 1 ? estimate(draft->set, &draft->changes[0]) : 0;

    for (; count < left && count < limit && !draft->blank_enums; count++) {
        size += estimate(draft->set, &draft->changes[count]);
        if (size > mydb_batch_size(draft->db) ||
            count_blank_enums(draft->set, &draft->changes[count]))
            break;
    }
    return count;
}

static MydbExpectation expect(const Draft *draft, size_t index)
{
    const RowSet *set = draft->set;
    size_t rows = draft->count;
    MydbExpectation expected = {.warnings = draft->blank_enums,
                                .set = index,
                                .table = set->table,
                                .least = set_must_find(set) ? rows : 0,
                                .most = rows};

    if (set->op == ROWS_ABSENT)
        expected.most = 0;
    else if (set->op == ROWS_CLEAR)
        expected.most = UINT64_MAX;
    return expected;
}

bool mydb_add_set(MydbBatch *batch, const RowSet *set, size_t index, const char *name, Error *err)
{
    Arena arena = {0};
    RowSet whole;
    Draft draft = {.db = batch->db, .set = &whole, .name = name};
    size_t total = set->op == ROWS_CLEAR ? 1 : set->count;
    size_t limit = total > 1 ? row_limit(set) : 1;
    bool ok = (mydb_add_computed(batch, set, &arena, &whole, err) &&
               mydb_check_lengths(batch->db, &whole, err)) ||
              WRAP(err, "table %s", set->table->name);

    for (size_t done = 0; ok && done < total && !batch->fault->kind; done += draft.count) {
        draft.changes = done ? whole.changes + done : whole.changes;
        draft.blank_enums = count_blank_enums(&whole, draft.changes);
        draft.count = rows_that_fit(&draft, total - done, limit);
        ok = (draft_statement(&draft, err) || WRAP(err, "table %s", set->table->name)) &&
             mydb_batch_add(batch, &draft.sql, expect(&draft, index), err);
    }
    buffer_free(&draft.sql);
    arena_free(&arena);
    return ok;
}

static bool apply(Mydb *db, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    MydbBatch batch = {.db = db, .fault = fault};
    bool ok = true;

    /* Before any statement is sent, so that this call's own locks are not in the way. */
    for (size_t i = 0; ok && i < count; i++)
        ok = mydb_hold_new_triggers(db, sets[i].table->name, err);
    for (size_t i = 0; ok && i < count && !fault->kind; i++)
        ok = mydb_add_set(&batch, &sets[i], i, sets[i].table->name, err);
    ok = ok && mydb_batch_flush(&batch, err);
    mydb_batch_free(&batch);
    return ok;
}

static bool write_alone(Mydb *db, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    bool ok = mydb_begin(&db->target, TX_WRITE, err) && apply(db, sets, count, fault, err) &&
              (fault->kind || mydb_commit(&db->target, err));

    mydb_end_transaction(db);
    return ok;
}

bool mydb_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    Mydb *db = mydb_of(target);
    Error later;

    *fault = (Fault){0};
    if (db->transaction == MYDB_OUTSIDE)
        return write_alone(db, sets, count, fault, err);
    if (!mydb_check_not_lost(db, err) || !mydb_run(db, err, "SAVEPOINT work"))
        return false;
    if (apply(db, sets, count, fault, err))
        return !fault->kind || mydb_run(db, err, "ROLLBACK TO SAVEPOINT work");
    /* Undoing takes as long as doing, and after a stop nothing is committed anyway. */
    if (err->kind == ERROR_STOPPED)
        db->transaction = MYDB_LOST;
    if (db->transaction != MYDB_LOST)
        mydb_run(db, &later, "ROLLBACK TO SAVEPOINT work");
    return false;
}
