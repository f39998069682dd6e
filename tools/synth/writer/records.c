#include "tools/synth/writer/records.h"

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/misuse.h"
#include "tools/synth/writer/json.h"
#include "tools/synth/writer/value.h"

#define BYTES_BEFORE_COMMIT 0xD0
#define COMMIT_RECORD_BYTES 0x30
#define BINLOG_EVENT_BYTES 50

const char SYNTH_ABSENT[] = "(absent)";

/* Takes the source's present position for the records to come. */
static void move_place(Synth *w)
{
    w->place = (SynthPlace){.system = w->system, .number = w->here};
    buffer_truncate(&w->place_text, 0);
    place_json(w->options.engine, w->place, &w->place_text);
}

/* Some sources give every record a position of its own. */
static void count_record(Synth *w)
{
    if (w->engine->positions != POSITION_BY_FILE && w->engine->positions != POSITION_BY_ROW_ID)
        return;
    w->here += w->engine->positions == POSITION_BY_FILE ? BINLOG_EVENT_BYTES : 1;
    move_place(w);
}

static void emit_line(Synth *w)
{
    buffer_putc(&w->line, '\n');
    chunker_add(&w->pending, buffer_slice(&w->line));
    w->last_record = w->open.last = w->place;
    if (w->in_transaction && !w->options.write_only)
        buffer_append(&w->open.lines, w->line.data, w->line.size);
}

static void emit_with_position(Synth *w)
{
    count_record(w);
    buffer_puts(&w->line, ",\"position\":");
    buffer_append(&w->line, w->place_text.data, w->place_text.size);
    buffer_putc(&w->line, '}');
    emit_line(w);
}

static void open_line(Synth *w, const char *kind)
{
    buffer_truncate(&w->line, 0);
    wire_member("{\"_t\":", kind, &w->line);
}

static void emit_marker(Synth *w, const char *kind)
{
    if (!engine_marks_transactions(w->options.engine))
        return;
    open_line(w, kind);
    emit_with_position(w);
}

void synth_begin(Synth *w)
{
    if (w->in_transaction)
        synth_misuse("a transaction is open: commit or abandon it first");
    if (w->engine->positions == POSITION_BY_LSN && !w->sought)
        w->here += BYTES_BEFORE_COMMIT;
    w->sought = false;
    w->in_transaction = true;
    w->edits_committed = w->edit_count;
    buffer_truncate(&w->open.lines, 0);
    move_place(w);
    emit_marker(w, "tx_begin");
}

static void leave_transaction(Synth *w)
{
    if (!w->in_transaction)
        synth_misuse("no transaction is open");
    if (w->engine->positions == POSITION_BY_LSN)
        w->here += COMMIT_RECORD_BYTES;
    else if (w->engine->positions == POSITION_BY_GTID || w->engine->positions == POSITION_BY_SHARD)
        w->here++;
}

const char *synth_commit(Synth *w)
{
    Transcript spare = w->committed;

    leave_transaction(w);
    /* Before sluice v0.138, PostgreSQL's commit has the position of its begin. */
    if (w->options.engine != SYNTH_POSTGRES)
        move_place(w);
    emit_marker(w, "tx_commit");
    w->in_transaction = false;
    w->committed = w->open;
    w->open = spare;
    return synth_position(w);
}

const char *synth_position(Synth *w)
{
    buffer_truncate(&w->printed, 0);
    place_print(w->options.engine, w->place, &w->printed);
    return w->printed.data;
}

void synth_abandon(Synth *w)
{
    leave_transaction(w);
    w->in_transaction = false;
    w->edit_count = w->edits_committed;
    buffer_truncate(&w->fragment, 0);
}

void synth_repeat(Synth *w)
{
    if (w->in_transaction || w->committed.lines.size == 0)
        synth_misuse("a repeat needs a committed transaction, and no open one");
    chunker_add(&w->pending, buffer_slice(&w->committed.lines));
    w->last_record = w->committed.last;
}

void synth_lose(Synth *w)
{
    Chunks lost = {0};

    chunker_drain(&w->pending, &lost);
    chunks_free(&lost);
    buffer_truncate(&w->fragment, 0);
}

uint64_t synth_here(const Synth *w)
{
    return w->here;
}

void synth_seek(Synth *w, uint64_t place)
{
    w->here = place;
    w->sought = true;
}

void synth_set_system(Synth *w, const char *system_id)
{
    w->system = arena_strdup(&w->arena, system_id);
}

static void name_table(Synth *w, const char *kind, const SynthTable *table)
{
    const char *schema = w->engine->database ? w->engine->database : table->schema;

    open_line(w, kind);
    if (*schema)
        wire_member(",\"schema\":", schema, &w->line);
    wire_member(",\"table\":", table->name, &w->line);
}

bool record_begin(Synth *w, const char *kind, const SynthTable *table)
{
    /* To MySQL a truncate is DDL, which is logged outside any transaction. */
    bool is_ddl = engine_marks_transactions(w->options.engine) &&
                  engine_is_mysql(w->options.engine) && text_equal(kind, "truncate");
    bool begins = !w->in_transaction && !is_ddl;

    if (begins) {
        synth_begin(w);
    } else if (!w->in_transaction) {
        if (w->engine->positions == POSITION_BY_GTID)
            w->here++;
        move_place(w);
        buffer_truncate(&w->committed.lines, 0);
    }
    name_table(w, kind, table);
    return begins;
}

void record_end(Synth *w, bool began)
{
    emit_with_position(w);
    if (began)
        synth_commit(w);
}

void synth_raw(Synth *w, const char *json)
{
    if (!w->in_transaction)
        move_place(w);
    count_record(w);
    buffer_truncate(&w->line, 0);
    for (const char *mark; (mark = strstr(json, "$P")); json = mark + 2) {
        buffer_append(&w->line, json, (size_t)(mark - json));
        buffer_puts(&w->line, w->place_text.data);
    }
    buffer_puts(&w->line, json);
    emit_line(w);
}

static void write_image(Synth *w, const SynthTable *table, SynthValues values, Spelling spelling)
{
    const char *opening = "";

    buffer_putc(&w->line, '{');
    for (size_t i = 0; i < table->column_count; i++) {
        size_t place = table->by_name[i];
        const SynthColumn *column = &table->columns[place];
        if (values[place] == SYNTH_ABSENT || column->generated_expr)
            continue;
        wire_member(opening, column->name, &w->line);
        buffer_putc(&w->line, ':');
        write_value(spelling, &column->type, values[place], &w->line);
        opening = ",";
    }
    buffer_putc(&w->line, '}');
}

void synth_change(Synth *w, const SynthTable *table, SynthValues before, SynthValues after)
{
    Spelling spelling = {.engine = w->options.engine, .in_change = true};
    const char *kind = after ? "update" : "delete";
    bool began = record_begin(w, before ? kind : "insert", table);

    if (before) {
        buffer_puts(&w->line, ",\"before\":");
        write_image(w, table, before, spelling);
    }
    if (after) {
        buffer_puts(&w->line, before ? ",\"after\":" : ",\"row\":");
        write_image(w, table, after, spelling);
    }
    record_end(w, began);
}

static const char *rows_header(Synth *w, const SynthTable *table)
{
    Buffer header = {0};
    size_t count = 0;

    buffer_puts(&header, "{\"_h\":1,\"columns\":");
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].generated_expr)
            continue;
        wire_item(count++, &header);
        wire_string(table->columns[i].name, &header);
    }
    buffer_puts(&header, "]}\n");
    return arena_take(&w->arena, &header);
}

static Chunker *staged_rows(Synth *w, const SynthTable *table)
{
    /* From the end, as rows mostly come a table at a time. */
    for (size_t i = w->staged_count; i-- > 0;)
        if (w->staged[i].table == table)
            return &w->staged[i].chunker;
    ARRAY_PUSH(w->staged, w->staged_count,
               (Staged){table, writer_chunker(w, rows_header(w, table))});
    return &w->staged[w->staged_count - 1].chunker;
}

void record_stage(Synth *w, const SynthTable *table)
{
    buffer_putc(&w->line, '\n');
    chunker_add(staged_rows(w, table), buffer_slice(&w->line));
}

void synth_row_values(Synth *w, const SynthTable *table, SynthValues row)
{
    buffer_truncate(&w->line, 0);
    write_image(w, table, row, (Spelling){.engine = w->options.engine});
    record_stage(w, table);
}
