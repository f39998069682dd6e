/* tools/cli/output/output.h: reports on stdout. Text from a chain or a database is safe to pass,
 * since control characters are escaped here. */
#pragma once

#include "base/error.h"
#include "base/jsonout.h"

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_BAD } Tone;

/* Adds the newline. */
void output_line(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void output_blank_line(void);
/* In colour if stdout is a terminal and NO_COLOR is not set. */
void output_toned(Tone tone, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* "label  text", with the label padded to indent. A terminal gets the text folded at spaces. */
void output_labelled(Tone tone, const char *label, size_t indent, const char *text);
/* The same, but always folded, at 80 columns. */
void output_folded(const char *label, size_t indent, const char *text);
/* Indented. Releases value. */
void output_json(json_t *value);
/* The same on one line. */
void output_json_line(json_t *value);
/* A line of JSON that the caller has written. Takes text, and leaves it empty. */
void output_written_json(Buffer *text);

/* Whole lines of data, such as CSV or SQL. Only a terminal gets them escaped. */
void output_data(Slice lines);

/* Whether nothing more can be written, so that long work may end early. */
bool output_ended(void);
/* Flushes. A reader that has left, as `head` does, is no failure. */
bool output_finish(Error *err);
