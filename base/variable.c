#include "base/variable.h"

#include <pwd.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/scan.h"

const char *variable_value(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

Slice variable_bare(const char *name)
{
    const char *value = getenv(name);
    Slice text = scan_trim(slice_of(value ? value : ""));
    bool quoted = text.size >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
                  text.data[text.size - 1] == text.data[0];

    return quoted ? (Slice){text.data + 1, text.size - 2} : text;
}

bool variable_means_true(const char *text)
{
    return text && (!strcasecmp(text, "true") || !strcasecmp(text, "t") || !strcasecmp(text, "1"));
}

char *variable_home_path(const char *relative)
{
    const char *home = variable_value("HOME");
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[1024];

    if (!home) {
        getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
        home = found ? found->pw_dir : "";
    }
    return mem_printf("%s/%s", home, relative);
}
