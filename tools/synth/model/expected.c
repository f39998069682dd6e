#include "tools/synth/model/expected.h"

#include <stdlib.h>

#include "base/mem.h"

void expected_add(json_t *tables, const char *schema, const char *name, Dump *dump)
{
    char *key = mem_printf("%s.%s", *schema ? schema : "public", name);
    DigestText hash = dump_hash(dump);

    json_object_set_new(tables, key,
                        json_pack("{sIss}", "rows", (json_int_t)dump->count, "sha256", hash.text));
    dump_free(dump);
    free(key);
}

json_t *expected_tables(const Source *source)
{
    json_t *tables = json_object();

    for (size_t i = 0; i < source->table_count; i++) {
        const SourceTable *table = source->tables[i];
        Dump dump = {0};
        source_list(table, &dump);
        expected_add(tables, table->def->schema, table->def->name, &dump);
    }
    return tables;
}

static long long rows_of(json_t *entry)
{
    return json_integer_value(json_object_get(entry, "rows"));
}

/* A real chain's file quotes a name where SQL would. */
static json_t *find_table(json_t *tables, const char *name)
{
    Buffer bare = {0};

    for (const char *c = name; *c; c++) {
        if (*c != '"')
            buffer_putc(&bare, *c);
        else if (c[1] == '"')
            buffer_putc(&bare, *c++);
    }
    json_t *table = json_object_get(tables, name);
    if (!table)
        table = json_object_get(tables, buffer_text(&bare));
    /* One from MySQL has no schema in its names. */
    buffer_truncate(&bare, 0);
    buffer_printf(&bare, "public.%s", name);
    if (!table)
        table = json_object_get(tables, bare.data);
    buffer_free(&bare);
    return table;
}

bool expected_compare(json_t *wanted, json_t *found, Buffer *out)
{
    size_t size = out->size;

    for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at)) {
        const char *name = json_object_iter_key(at);
        json_t *ours = json_object_iter_value(at), *theirs = find_table(found, name);
        if (!theirs)
            buffer_printf(out, "%s is missing\n", name);
        else if (!json_equal(ours, theirs))
            buffer_printf(out, "%s differs: it has %lld rows, and the source %lld\n", name,
                          rows_of(theirs), rows_of(ours));
    }
    return out->size == size;
}
