/* base/utf8.h: UTF-8 text, by the character. A byte that is not valid counts as one. */
#pragma once

#include "base/buffer.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The size of the character that opens text, or 0 if it is not valid. */
size_t utf8_char_size(Slice text);
bool utf8_is_valid(Slice text);
bool utf8_is_ascii(Slice text);
size_t utf8_count(Slice text);
/* The size of the first count characters, or of all if there are fewer. */
size_t utf8_offset(Slice text, size_t count);
/* The longest start of text that fits in limit_bytes and ends between characters. */
Slice utf8_cut(Slice text, size_t limit_bytes);
