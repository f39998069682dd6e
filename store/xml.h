/* store/xml.h: the little that the XML answers of S3, STS and Azure need. Entities cannot be
 * declared. */
#pragma once

#include "base/buffer.h"

/* path is like "Error/Code". text is what an element without children holds. */
typedef void XmlVisitor(void *context, const char *path, const char *text);

/* Calls visit at the end of each element. False if the document is not well formed. */
bool xml_visit(Slice document, XmlVisitor *visit, void *context);
/* Appends the text of the first element with this name. */
bool xml_find(Slice document, const char *name, Buffer *out);

typedef struct {
    char text[64];
} XmlWord;

/* The same for a code or a region, safe to show or to put in a host name. Empty unless it is all
 * letters, digits and -._ */
XmlWord xml_find_word(Slice document, const char *name);
