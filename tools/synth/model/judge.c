#include "tools/synth/model/judge.h"

#include <fnmatch.h>

#include "base/text.h"
#include "tools/synth/engine.h"
#include "tools/synth/model/rules.h"

static bool matches_any(SynthNames globs, const char *name)
{
    for (size_t i = 0; i < globs.count; i++)
        if (fnmatch(globs.items[i], name, 0) == 0)
            return true;
    return false;
}

static bool passes_globs(const Evidence *e, const char *table)
{
    return (e->include.count == 0 || matches_any(e->include, table)) &&
           !matches_any(e->exclude, table);
}

/* Whether the source gave a table this name after one that the globs judge differently, before the
 * moment end. */
static bool was_renamed_across(const Evidence *e, const char *table, size_t end)
{
    const Moment *history = e->source->history;

    for (size_t i = 1; i < end; i++) {
        const Fingerprint *now = moment_find(history[i], table);

        for (size_t k = 0; now && k < history[i - 1].count; k++) {
            const Fingerprint *was = &history[i - 1].tables[k];

            if (was->id == now->id && !text_equal(was->name, table) &&
                (passes_globs(e, was->name) != passes_globs(e, table) ||
                 was_renamed_across(e, was->name, i)))
                return true;
        }
    }
    return false;
}

bool judge_is_followed(const Evidence *e, const char *table)
{
    /* A rename that a link shows keeps a table in or out. After a seed, its new name decides. */
    if (e->include.count + e->exclude.count > 0 && !matches_any(e->include, table) &&
        !matches_any(e->exclude, table) && was_renamed_across(e, table, e->source->history_count))
        return moment_find(e->seen, table) != NULL;
    return passes_globs(e, table);
}

static bool is_among(SynthNames names, const char *table)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *dot = strchr(names.items[i], '.');

        if (text_equal(dot ? dot + 1 : names.items[i], table))
            return true;
    }
    return false;
}

bool judge_is_unproven(const Evidence *e, const char *table)
{
    return is_among(e->unproven, table);
}

bool judge_may_differ(const Evidence *e, const Fingerprint *table, size_t first, size_t last)
{
    const Source *source = e->source;

    if (e->shows_next_change && judge_is_unproven(e, table->name))
        return true;
    for (const Moment *m = source->history + first; m <= source->history + last; m++) {
        /* MySQL's cascades spread a doubt from the first table to the others. */
        bool by_cascade = engine_is_mysql(source->engine) && m->tables[0].migrated_at > e->proven;

        for (const Fingerprint *t = m->tables; t < m->tables + m->count; t++) {
            bool migrated = t->migrated_at > e->proven || by_cascade;

            if ((t->id == table->id || text_equal(t->name, table->name)) &&
                (t->unseen_at > e->proven || (migrated && judge_is_unproven(e, t->name))))
                return true;
        }
    }
    /* At --until, a table that was renamed may keep its old name, and is then listed under that. */
    for (const Moment *m = source->history + e->proven; m < source->history + first; m++)
        for (const Fingerprint *t = m->tables; t < m->tables + m->count; t++)
            if (t->id == table->id && !text_equal(t->name, table->name) &&
                !moment_find(e->seen, table->name) && moment_find(e->seen, t->name) &&
                judge_is_unproven(e, t->name))
                return true;
    return false;
}

/* While a schema change is under way, a table may already have a name that it gets later. */
static bool agrees_in_core(const Evidence *e, const Fingerprint *table, size_t moment)
{
    const Moment *history = e->source->history;

    for (const Moment *m = history + moment; m < history + e->source->history_count; m++)
        for (const Fingerprint *t = m->tables; t < m->tables + m->count; t++)
            if (t->id == table->id &&
                (!judge_is_followed(e, t->name) ||
                 fingerprint_compare(table, moment_find(e->seen, t->name)) != LIKE_NOT))
                return true;
    return false;
}

static bool differs(Buffer *out, const char *table, const char *how, const char *what)
{
    buffer_printf(out, "%s %s%s", table, how, what);
    return false;
}

bool judge_agrees(const Evidence *e, size_t moment, size_t last, bool is_settled, Buffer *out)
{
    Moment source = e->source->history[moment];

    for (const Fingerprint *ours = source.tables; ours < source.tables + source.count; ours++) {
        const Fingerprint *theirs = moment_find(e->seen, ours->name);
        const char *rule;

        if (!judge_is_followed(e, ours->name) || judge_may_differ(e, ours, moment, last))
            continue;
        if (is_settled ? fingerprint_compare(ours, theirs) != LIKE_WHOLLY
                       : !agrees_in_core(e, ours, moment))
            return differs(out, ours->name, theirs ? "has other rows" : "is missing", "");
        if (!is_settled || !theirs || is_among(e->relaxed, ours->name))
            continue;
        if ((rule = rules_find_lacking(ours->def, theirs->def, NULL, RULES_IN_REPLAY)))
            return differs(out, ours->name, "lacks: ", rule);
        if ((rule = rules_find_lacking(theirs->def, ours->def, NULL, RULES_THAT_REFUSE)))
            return differs(out, ours->name, "has what the source lacks: ", rule);
    }
    for (const Fingerprint *t = e->seen.tables; t < e->seen.tables + e->seen.count; t++) {
        if (!judge_is_followed(e, t->name))
            return differs(out, t->name, "is there, though the filter leaves it out", "");
        if (is_settled && !moment_find(source, t->name) && !judge_is_unproven(e, t->name))
            return differs(out, t->name, "is there, though the source has no such table", "");
    }
    return true;
}

size_t judge_schema_horizon(const Source *source, size_t moment)
{
    do
        moment += moment + 1 < source->history_count;
    while (moment + 1 < source->history_count && source->history[moment].position);
    return moment;
}
