#include "base/jsonout.h"

#include "base/text.h"
#include "base/timefmt.h"
#include "base/utf8.h"

json_t *jsonout_slice(Slice text)
{
    json_t *value = json_stringn(text.size ? text.data : "", text.size);
    Buffer clean = {0};

    if (value)
        return value;
    for (size_t i = 0; i < text.size;) {
        size_t size = utf8_char_size((Slice){text.data + i, text.size - i});

        if (size)
            buffer_append(&clean, text.data + i, size);
        else
            buffer_puts(&clean, UTF8_REPLACEMENT);
        i += size ? size : 1;
    }
    value = json_stringn(clean.data, clean.size);
    buffer_free(&clean);
    return value;
}

json_t *jsonout_text(const char *text)
{
    return text && *text ? jsonout_slice(slice_of(text)) : json_null();
}

json_t *jsonout_count(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

json_t *jsonout_seconds(int64_t ms)
{
    if (ms < 0)
        return json_null();
    return ms % 1000 ? json_real((double)ms / 1000) : json_integer(ms / 1000);
}

json_t *jsonout_time(int64_t unix_ns)
{
    return unix_ns ? json_string(time_format(unix_ns).text) : json_null();
}

static int append(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void jsonout_write(json_t *value, bool indented, Buffer *out)
{
    size_t layout = indented ? JSON_INDENT(2) : JSON_COMPACT;

    json_dump_callback(value, append, out, layout | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}
