#include "tools/synth/model/dump.h"

#include <stdlib.h>

#include "base/mem.h"

void dump_value(const char *value, Buffer *out)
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
        dump_value(row[table->by_name[i]], &line);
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

DigestText dump_hash(Dump *dump)
{
    Buffer text = {0};

    dump_write(dump, &text);
    DigestText digest = digest_text(buffer_slice(&text));
    buffer_free(&text);
    return digest;
}

void dump_free(Dump *dump)
{
    arena_free(&dump->arena);
    free(dump->lines);
    *dump = (Dump){0};
}
