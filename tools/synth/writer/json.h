/* tools/synth/writer/json.h: JSON text as Go writes it. Each function appends to out. */
#pragma once

#include "tools/synth/table.h"

void wire_string(const char *text, Buffer *out);
/* opening (such as ,"name":) and then the string. */
void wire_member(const char *opening, const char *text, Buffer *out);
void wire_names(SynthNames names, Buffer *out);
/* Puts [ before a list's first item and a comma before the others; index is the item's place. */
void wire_item(size_t index, Buffer *out);
/* Ends that list, which is null if it has no item. */
void wire_end(size_t count, Buffer *out);
/* Two spaces a level. */
void wire_indent(Slice json, Buffer *out);

/* Takes the next member off the front of an object that has no spaces. The name keeps its quotes.
 * False after the last. */
bool wire_next_member(Slice *object, Slice *name, Slice *value);
/* Empty if it is absent. */
Slice wire_find(Slice object, Slice quoted_name);
