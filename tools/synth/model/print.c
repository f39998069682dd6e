#include "tools/synth/model/print.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/mem.h"
#include "base/text.h"

bool print_is_core(const char *name)
{
    return !text_starts_with(name, "x_");
}

TablePrint print_empty(const SynthTable *table)
{
    TablePrint print = {.name = table->name};

    for (size_t i = 0; i < table->column_count; i++)
        print.whole += digest_quick(slice_of(table->columns[i].name), 0);
    return print;
}

void print_row(TablePrint *print, const SynthTable *table, SynthValues row, int sign)
{
    uint64_t whole = 1, core = 1;

    for (size_t i = 0; i < table->column_count; i++) {
        size_t place = table->by_name[i];
        Slice value = row[place] ? slice_of(row[place]) : (Slice){"", 1};
        whole = digest_quick(value, whole);
        if (print_is_core(table->columns[place].name))
            core = digest_quick(value, core);
    }
    print->rows += (size_t)sign;
    print->whole += whole * (uint64_t)sign;
    print->core += core * (uint64_t)sign;
}

const TablePrint *moment_find(Moment moment, const char *name)
{
    for (size_t i = 0; i < moment.count; i++)
        if (text_equal(moment.tables[i].name, name))
            return &moment.tables[i];
    return NULL;
}

Likeness moment_compare(Moment source, Moment target)
{
    bool wholly = source.count == target.count;

    for (size_t i = 0; i < source.count; i++) {
        const TablePrint *ours = &source.tables[i], *theirs = moment_find(target, ours->name);
        if (theirs ? ours->rows != theirs->rows || (!theirs->untyped && ours->core != theirs->core)
                   : print_is_core(ours->name))
            return LIKE_NOT;
        wholly = wholly && theirs && ours->whole == theirs->whole;
    }
    return wholly ? LIKE_WHOLLY : LIKE_IN_CORE;
}

void moment_describe(Moment moment, Buffer *out)
{
    for (size_t i = 0; i < moment.count; i++) {
        const TablePrint *print = &moment.tables[i];
        buffer_printf(out, "%s%s: %zu rows, core %04x, whole %04x", i ? "; " : "", print->name,
                      print->rows, (uint16_t)print->core, (uint16_t)print->whole);
    }
}

void copy_value(const char *value, Buffer *out)
{
    static const char specials[] = "\\\b\f\n\r\t\v";

    if (!value)
        buffer_puts(out, "\\N");
    while (value && *value) {
        size_t plain = strcspn(value, specials);
        buffer_append(out, value, plain);
        value += plain;
        if (*value)
            buffer_printf(out, "\\%c", "\\bfnrtv"[strchr(specials, *value++) - specials]);
    }
}

void dump_add(Dump *dump, const SynthTable *table, SynthValues row)
{
    Buffer line = {0};

    for (size_t i = 0; i < table->column_count; i++) {
        buffer_puts(&line, i ? "\t" : "");
        copy_value(row[table->by_name[i]], &line);
    }
    ARRAY_PUSH(dump->lines, dump->count, arena_strdup(&dump->arena, buffer_text(&line)));
    buffer_free(&line);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void dump_write(Dump *dump, Buffer *out)
{
    if (dump->count > 0)
        qsort(dump->lines, dump->count, sizeof(char *), compare_lines);
    for (size_t i = 0; i < dump->count; i++) {
        buffer_puts(out, dump->lines[i]);
        buffer_putc(out, '\n');
    }
}

void dump_hash(Dump *dump, char hex[65])
{
    Buffer text = {0};

    dump_write(dump, &text);
    Digest digest = digest_of(buffer_slice(&text));
    digest_hex(&digest, hex);
    buffer_free(&text);
}

void dump_free(Dump *dump)
{
    arena_free(&dump->arena);
    free(dump->lines);
    *dump = (Dump){0};
}
