#include "replay/preflight.h"

#include "base/text.h"
#include "replay/apply/cascade_rules.h"
#include "replay/names.h"
#include "replay/start/adopt.h"

/* An id's prefix must be this long to accept a gap, so that it cannot take in a later one. */
enum { SHORTEST_GAP_ID = 4 };

bool preflight_start(Target *target, const Cursor *cursor, const ReplayOptions *options,
                     Arena *arena, Start *out, Error *err)
{
    Survey survey = {0};

    *out = (Start){options->reseed == RESEED_ONCE ? START_RESEED : START_RESUME};
    if (cursor->promoted)
        return FAIL(err, ERROR_REFUSED,
                    "follow into a new target; this one now takes its own writes",
                    "%s was promoted at link %s (%s)", target->name, cursor->place.link_id,
                    position_format(cursor->place.commit).text);
    if (cursor->generation)
        return true;
    if (!target->ops->survey(target, arena, &survey, err))
        return false;

    size_t tables = survey.tables.count;
    out->how = tables ? START_RESEED : START_SEED;
    if (options->reseed == RESEED_ONCE)
        return true;
    if (!adopt_find_sluice(&survey, options->stream_id, arena, &out->link_id, err))
        return false;
    if (out->link_id && tables)
        out->how = START_ADOPT_FROM_SLUICE;
    else if (options->at_chain_id)
        *out = (Start){START_ADOPT, options->at_chain_id};
    else if (options->reseed != RESEED_IF_NO_CURSOR)
        out->how = START_SEED;
    return true;
}

/* A target that has verified signatures must keep verifying them. Otherwise an attacker could
 * relabel them with a scheme that we have no key for, and we would only warn. */
bool preflight_trust(const Chain *chain, const Cursor *cursor, Error *err)
{
    return !cursor->trust.verified || chain->verified ||
           FAIL(err, ERROR_UNTRUSTED,
                "give the passphrase or --verify-key as before; if you did, "
                "the signatures in the store were replaced",
                "this target has only taken checked signatures, and no key was given for these");
}

static bool takes(const TableFilter *filter, const Table *table)
{
    return filter_takes(filter, table->schema, table->name);
}

/* Whether the tables that given asks for include one that glob excludes. */
static bool overrides(const TableFilter *given, const char *glob, const Schema *schema)
{
    const TableFilter excluded = {.include = {&glob, 1}};

    for (size_t i = 0; given->include.count && i < schema->table_count; i++)
        if (takes(given, &schema->tables[i]) && takes(&excluded, &schema->tables[i]))
            return true;
    /* A table that no manifest describes is known only by the name that was typed. */
    for (size_t i = 0; i < given->include.count; i++)
        if (filter_takes(&excluded, "", given->include.items[i]) &&
            filter_takes(given, "", given->include.items[i]))
            return true;
    return false;
}

bool preflight_policy(const Cursor *cursor, const ReplayOptions *options, const Schema *schema,
                      Arena *arena, CursorPolicy *out, Error *err)
{
    const TableFilter *given = &options->filter, *kept = &cursor->policy.filter;

    *out = cursor->policy;
    if (given->include.count)
        out->filter.include = given->include;
    for (size_t i = 0; i < kept->exclude.count; i++)
        if (overrides(given, kept->exclude.items[i], schema))
            out->filter.exclude = names_without(out->filter.exclude, kept->exclude.items[i], arena);
    out->filter.exclude = names_with_all(out->filter.exclude, given->exclude, arena);

    for (size_t i = 0; i < options->accept_gaps.count; i++) {
        const char *id = options->accept_gaps.items[i];

        if (strlen(id) < SHORTEST_GAP_ID)
            return FAIL(err, ERROR_USAGE, "give the id that the refusal names",
                        "--accept-gap \"%s\" is too short to name one link", id);
        out->accepted_gaps = names_with(out->accepted_gaps, id, arena);
    }
    return true;
}

bool preflight_filter(const Chain *chain, size_t next, size_t end, const Schema *schema,
                      const TableFilter *filter, Error *err)
{
    const Link *const *links = chain->links;
    bool takes_any = !schema->table_count || filter_count(filter, schema);

    for (size_t i = next; !takes_any && i < end; i++)
        takes_any = (i == next || links[i]->schema != links[i - 1]->schema) &&
                    filter_count(filter, links[i]->schema);
    if (takes_any)
        return cascade_rules_check_filter(schema, filter, err);
    error_set(err, ERROR_USAGE, NULL, "the filter takes no table of the chain");
    error_hint(err, "list them with tailrace inspect STORE %s", links[chain->link_count - 1]->id);
    return false;
}
