#include "replay/query/cascades.h"

#include "base/text.h"
#include "replay/names.h"

static bool acts(KeyAction action)
{
    return action != FK_NO_ACTION && action != FK_RESTRICT;
}

bool cascades_unrecorded(const Table *child, const ForeignKey *key)
{
    return child->dialect == DIALECT_MYSQL && (acts(key->on_delete) || acts(key->on_update));
}

static const Field *find_field(Image image, const char *name)
{
    for (size_t i = 0; i < image.count; i++)
        if (slice_is(image.fields[i].name, name))
            return &image.fields[i];
    return NULL;
}

bool cascades_set_off(const ForeignKey *key, const Record *record)
{
    if (record->kind != RECORD_UPDATE)
        return record->kind == RECORD_DELETE && acts(key->on_delete);
    for (size_t i = 0; acts(key->on_update) && i < key->parent_columns.count; i++) {
        const Field *old = find_field(record->before, key->parent_columns.items[i]);
        const Field *new = find_field(record->after, key->parent_columns.items[i]);

        if (!old || !new || old->kind != new->kind || !slice_equal(old->text, new->text))
            return true;
    }
    return false;
}

Names cascades_reach(const Schema *schema, const Record *record, Arena *arena)
{
    Names reached = {0};

    if (schema->dialect != DIALECT_MYSQL || record->kind == RECORD_INSERT)
        return reached;
    /* The list grows while it is walked. Its first round is for the record's own table. */
    for (size_t round = 0; round <= reached.count; round++) {
        const char *parent = round ? reached.items[round - 1] : record->table;

        for (const Table *child = schema->tables; child < schema->tables + schema->table_count;
             child++) {
            for (size_t i = 0; i < child->foreign_key_count; i++) {
                const ForeignKey *key = &child->foreign_keys[i];

                if (cascades_unrecorded(child, key) && text_equal(key->parent_table, parent) &&
                    (round > 0 || cascades_set_off(key, record)))
                    reached = names_with(reached, child->name, arena);
            }
        }
    }
    return reached;
}
