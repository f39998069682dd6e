#include "replay/target/common/views.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/target/expr/query.h"

#define LEFT_OUT "view %s is left out: %s"

bool views_make(ViewDrafts views, ViewMaker make, void *context, Arena *arena, Error *err)
{
    for (bool progress = true; progress;) {
        progress = false;
        for (size_t i = 0; i < views.count; i++) {
            ViewDraft *view = &views.items[i];

            if (view->made || !view->sql)
                continue;
            if (!make(context, view, &view->made, err))
                return false;
            view->obstacle = view->made ? NULL : arena_strdup(arena, err->message);
            progress |= view->made;
        }
    }
    return true;
}

const View *views_find(const Schema *schema, const char *name)
{
    for (size_t i = 0; schema && i < schema->view_count; i++)
        if (text_equal(schema->views[i].name, name))
            return &schema->views[i];
    return NULL;
}

bool views_contain(const Schema *schema, const View *view)
{
    for (size_t i = 0; schema && i < schema->view_count; i++)
        if (text_equal(schema->views[i].name, view->name) &&
            text_equal(schema->views[i].definition, view->definition))
            return true;
    return false;
}

ViewDrafts views_translate(const Schema *schema, const Schema *known, Dialect to, Arena *arena)
{
    ViewDraft *drafts = arena_alloc(arena, schema->view_count, sizeof *drafts);

    for (size_t i = 0; i < schema->view_count; i++) {
        const View *view = &schema->views[i];
        const char *query = view->is_portable
                                ? view->definition
                                : query_translate(schema, view->definition, to, arena);

        drafts[i] =
            (ViewDraft){.name = view->name,
                        .sql = query,
                        .was_warned_of = views_contain(known, view),
                        .obstacle = query ? NULL : "its query might not mean the same here"};
    }
    return (ViewDrafts){drafts, schema->view_count};
}

void views_warn(ViewDrafts views)
{
    for (size_t i = 0; i < views.count; i++)
        if (views.items[i].obstacle && !views.items[i].was_warned_of)
            log_warn(LEFT_OUT, views.items[i].name, views.items[i].obstacle);
}

void views_check(const Schema *schema, Dialect to, FindingVisitor visit, void *context)
{
    Arena arena = {0};
    ViewDrafts views = views_translate(schema, NULL, to, &arena);

    for (size_t i = 0; i < views.count; i++)
        if (views.items[i].obstacle)
            visit(context, FINDING_WARN, "schema",
                  arena_printf(&arena, LEFT_OUT, views.items[i].name, views.items[i].obstacle));
    arena_free(&arena);
}
