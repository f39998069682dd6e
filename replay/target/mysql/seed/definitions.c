/* Only SHOW CREATE TABLE gives an index or a constraint whole, in words that make it again. It puts
 * each on a line of its own, and under the session's ANSI_QUOTES has names in double quotes. */
#include <mysqld_error.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/mysql/seed/seed.h"
#include "replay/target/mysql/statement.h"

static const struct {
    const char *words;
    int kind;
} openings[] = {
    {"KEY \"", DEFINED_INDEX},
    {"UNIQUE KEY \"", DEFINED_INDEX},
    {"FULLTEXT KEY \"", DEFINED_SPECIAL_INDEX},
    {"SPATIAL KEY \"", DEFINED_SPECIAL_INDEX},
    {"CONSTRAINT \"", DEFINED_CHECK},
};

/* False if the line is a column, or the primary key. */
static bool read_line(const char *line, Arena *arena, Definition *out)
{
    size_t i = 0;

    while (i < ARRAY_LEN(openings) && !text_starts_with(line, openings[i].words))
        i++;
    if (i == ARRAY_LEN(openings))
        return false;
    const char *at = line + strlen(openings[i].words);
    char *name = arena_alloc(arena, strlen(at) + 1, 1);
    for (size_t size = 0; *at && (*at != '"' || *++at == '"'); at++)
        name[size++] = *at;
    at += *at == ' ';
    *out = (Definition){.kind = openings[i].kind, .name = name, .sql = line, .body = at};
    if (out->kind == DEFINED_CHECK && text_starts_with(at, "FOREIGN KEY"))
        out->kind = DEFINED_FOREIGN_KEY;
    return true;
}

bool mydb_definitions(Mydb *db, const char *table, Arena *arena, Definitions *out, Error *err)
{
    static const char counter[] = " AUTO_INCREMENT=";
    Names shown;
    size_t line_count = 1;

    *out = (Definitions){0};
    if (!mydb_query(db, arena, &shown, err, "SHOW CREATE TABLE %N", table))
        return db->last_error == ER_NO_SUCH_TABLE;
    char *rest = arena_strdup(arena, shown.items[1]);
    for (const char *c = rest; *c; c++)
        line_count += *c == '\n';
    Definition *items = arena_alloc(arena, line_count, sizeof *items);
    out->items = items;
    for (char *line; (line = strsep(&rest, "\n"));) {
        size_t size = strlen(line);

        /* The table's options come after the closing bracket, the engine first and then this. */
        if (*line == ')') {
            const char *next = strchr(line + MIN(size, 2), ' ');

            if (next && text_starts_with(next, counter))
                out->next_id = arena_strndup(arena, next + strlen(counter),
                                             strspn(next + strlen(counter), "0123456789"));
            break;
        }
        if (size > 0 && line[size - 1] == ',')
            line[size - 1] = '\0';
        out->count += read_line(line + strspn(line, " "), arena, &items[out->count]);
    }
    return true;
}
