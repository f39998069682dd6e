#include "store/xml.h"

#include <limits.h>
#include <stdio.h>

#include <expat.h>

#include "base/text.h"
#include "store/url.h"

typedef struct {
    XML_Parser parser;
    XmlVisitor *visit;
    void *context;
    Buffer path;
    Buffer text;
} Walk;

static void on_start(void *context, const char *name, const char **attributes)
{
    Walk *walk = context;

    (void)attributes;
    buffer_printf(&walk->path, "/%s", name);
    buffer_truncate(&walk->text, 0);
}

static void on_text(void *context, const char *text, int size)
{
    buffer_append(&((Walk *)context)->text, text, (size_t)size);
}

static void on_end(void *context, const char *name)
{
    Walk *walk = context;

    walk->visit(walk->context, walk->path.data + 1, buffer_text(&walk->text));
    buffer_truncate(&walk->path, walk->path.size - strlen(name) - 1);
    buffer_truncate(&walk->text, 0);
}

static void on_doctype(void *context, const char *name, const char *system, const char *public_id,
                       int has_subset)
{
    (void)name, (void)system, (void)public_id, (void)has_subset;
    XML_StopParser(((Walk *)context)->parser, XML_FALSE);
}

bool xml_visit(Slice document, XmlVisitor *visit, void *context)
{
    Walk walk = {.parser = XML_ParserCreate(NULL), .visit = visit, .context = context};

    if (!walk.parser)
        return false;
    XML_SetUserData(walk.parser, &walk);
    XML_SetElementHandler(walk.parser, on_start, on_end);
    XML_SetCharacterDataHandler(walk.parser, on_text);
    XML_SetStartDoctypeDeclHandler(walk.parser, on_doctype);
    bool ok = document.size <= INT_MAX &&
              XML_Parse(walk.parser, document.data, (int)document.size, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(walk.parser);
    buffer_free(&walk.path);
    buffer_free(&walk.text);
    return ok;
}

typedef struct {
    const char *name;
    Buffer *out;
    bool found;
} Search;

static void match(void *context, const char *path, const char *text)
{
    Search *search = context;
    const char *slash = strrchr(path, '/');

    if (!search->found && text_equal(slash ? slash + 1 : path, search->name)) {
        buffer_puts(search->out, text);
        search->found = true;
    }
}

bool xml_find(Slice document, const char *name, Buffer *out)
{
    Search search = {.name = name, .out = out};

    xml_visit(document, match, &search);
    return search.found;
}

XmlWord xml_find_word(Slice document, const char *name)
{
    Buffer text = {0};
    XmlWord word = {0};

    if (xml_find(document, name, &text) && text.size < sizeof word.text && url_is_word(text.data))
        snprintf(word.text, sizeof word.text, "%s", text.data);
    buffer_free(&text);
    return word;
}
