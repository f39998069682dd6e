#include "tools/synth/model/fingerprint.h"

#include "base/digest.h"
#include "base/text.h"

bool name_is_core(const char *name)
{
    return !text_starts_with(name, "x_");
}

Fingerprint fingerprint_empty(const SynthTable *table)
{
    Fingerprint fingerprint = {.name = table->name, .def = table};

    for (size_t i = 0; i < table->column_count; i++)
        fingerprint.whole += digest_quick(slice_of(table->columns[i].name), 0);
    return fingerprint;
}

void fingerprint_row(Fingerprint *fingerprint, const SynthTable *table, SynthValues row, int sign)
{
    uint64_t whole = 1, core = 1;

    for (size_t i = 0; i < table->column_count; i++) {
        size_t place = table->by_name[i];
        /* No text holds a NUL byte, so one stands for NULL. */
        Slice value = row[place] ? slice_of(row[place]) : (Slice){"", 1};
        whole = digest_quick(value, whole);
        if (name_is_core(table->columns[place].name))
            core = digest_quick(value, core);
    }
    fingerprint->rows += (size_t)sign;
    fingerprint->whole += whole * (uint64_t)sign;
    fingerprint->core += core * (uint64_t)sign;
}

const Fingerprint *moment_find(Moment moment, const char *name)
{
    for (size_t i = 0; i < moment.count; i++)
        if (text_equal(moment.tables[i].name, name))
            return &moment.tables[i];
    return NULL;
}

Likeness fingerprint_compare(const Fingerprint *source, const Fingerprint *target)
{
    if (!target)
        return name_is_core(source->name) ? LIKE_NOT : LIKE_IN_CORE;
    if (source->rows != target->rows || (!target->untyped && source->core != target->core))
        return LIKE_NOT;
    return source->whole == target->whole ? LIKE_WHOLLY : LIKE_IN_CORE;
}

Likeness moment_compare(Moment source, Moment target)
{
    Likeness least = source.count == target.count ? LIKE_WHOLLY : LIKE_IN_CORE;

    for (size_t i = 0; i < source.count; i++) {
        const Fingerprint *table = &source.tables[i];
        Likeness likeness = fingerprint_compare(table, moment_find(target, table->name));

        least = likeness < least ? likeness : least;
    }
    return least;
}

void moment_describe(Moment moment, Buffer *out)
{
    for (size_t i = 0; i < moment.count; i++) {
        const Fingerprint *fingerprint = &moment.tables[i];
        buffer_printf(out, "%s%s: %zu rows, core %04x, whole %04x", i ? "; " : "",
                      fingerprint->name, fingerprint->rows, (uint16_t)fingerprint->core,
                      (uint16_t)fingerprint->whole);
    }
}
