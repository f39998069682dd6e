#include "store/aws/profile.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/utf8.h"

#define LONGEST_FILE_BYTES (16 * MIB)

typedef struct {
    const char *variable; /* gives another path */
    const char *name;     /* in ~/.aws */
    bool marks_profiles;  /* with the word "profile" */
} SharedFile;

/* A setting in the later file outranks one in the earlier. */
static const SharedFile shared_files[] = {
    {.variable = "AWS_CONFIG_FILE", .name = "config", .marks_profiles = true},
    {.variable = "AWS_SHARED_CREDENTIALS_FILE", .name = "credentials"},
};

const char *aws_env(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* The config file says [profile NAME], but for [default]; the credentials file says [NAME]. */
static bool opens_profile(Slice header, const char *name, const SharedFile *file)
{
    Slice title = scan_trim(scan_until(&header, ']'));

    if (!file->marks_profiles)
        return slice_is(title, name);
    if (scan_skip(&title, "profile ") || scan_skip(&title, "profile\t"))
        return slice_is(scan_trim(title), name);
    return slice_is(title, name) && text_equal(name, "default");
}

static bool starts_comment(char c)
{
    return c == '#' || c == ';';
}

/* As the SDK that sluice uses reads it: without a comment after a space, and without quotes. */
static Slice bare_value(Slice value)
{
    for (size_t i = 1; i < value.size; i++)
        if (starts_comment(value.data[i]) && isblank((unsigned char)value.data[i - 1]))
            value.size = i;
    value = scan_trim(value);
    bool quoted = value.size >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
                  value.data[value.size - 1] == value.data[0];
    return quoted ? (Slice){value.data + 1, value.size - 2} : value;
}

/* Returns whether the key has no value, and so opens an indented block. */
static bool add_setting(Profile *profile, Slice line)
{
    size_t key_size = 0;

    while (key_size < line.size && line.data[key_size] != '=' && line.data[key_size] != ':')
        key_size++;
    if (key_size == line.size)
        return false;
    Slice name = scan_trim((Slice){line.data, key_size});
    char *key = arena_strndup(&profile->arena, name.data, name.size);
    for (char *c = key; *c; c++)
        *c = (char)tolower((unsigned char)*c);

    Slice value = slice_from(line, key_size + 1);
    /* A command's quotes and semicolons are the shell's. */
    value = text_equal(key, "credential_process") ? scan_trim(value) : bare_value(value);
    if (value.size)
        map_put(&profile->values, slice_of(key),
                arena_strndup(&profile->arena, value.data, value.size));
    return value.size == 0;
}

static void read_settings(Slice text, const SharedFile *file, Profile *profile)
{
    bool inside = false;
    bool in_block = false;

    scan_skip(&text, UTF8_BYTE_ORDER_MARK);
    while (text.size) {
        Slice written = scan_until(&text, '\n');
        Slice line = scan_trim(written);
        bool nested = in_block && line.data != written.data;

        if (scan_skip(&line, "[")) {
            inside = opens_profile(line, profile->name, file);
            profile->found |= inside;
            in_block = false;
        } else if (inside && line.size && !starts_comment(line.data[0]) && !nested) {
            in_block = add_setting(profile, line);
        }
    }
}

static char *path_of(const SharedFile *file)
{
    const char *path = aws_env(file->variable);
    const char *home = aws_env("HOME");
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[1024];

    if (path && !text_starts_with(path, "~/"))
        return mem_strdup(path);
    if (!home) {
        getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
        home = found ? found->pw_dir : "";
    }
    return path ? mem_printf("%s%s", home, path + 1) : mem_printf("%s/.aws/%s", home, file->name);
}

/* As in the AWS tools, a file that cannot be read says nothing. */
static void read_shared_file(const SharedFile *file, Profile *profile)
{
    char *path = path_of(file);
    Buffer text = {0};

    if (file_read(path, LONGEST_FILE_BYTES, &text))
        read_settings(buffer_slice(&text), file, profile);
    buffer_wipe(&text);
    free(path);
}

void profile_load(const char *name, Profile *out)
{
    if (!name)
        name = aws_env("AWS_PROFILE");
    if (!name)
        name = aws_env("AWS_DEFAULT_PROFILE");
    *out = (Profile){.named = name && !text_equal(name, "default")};
    out->name = arena_strdup(&out->arena, name ? name : "default");
    for (size_t i = 0; i < ARRAY_LEN(shared_files); i++)
        read_shared_file(&shared_files[i], out);
}

const char *profile_get(const Profile *profile, const char *key)
{
    return map_get(&profile->values, slice_of(key));
}

void profile_free(Profile *profile)
{
    map_free(&profile->values);
    arena_free(&profile->arena);
}

static const char *setting(const Profile *profile, const char *variable, const char *older,
                           const char *key)
{
    if (aws_env(variable))
        return aws_env(variable);
    return older && aws_env(older) ? aws_env(older) : profile_get(profile, key);
}

const char *profile_region(const Profile *profile)
{
    return setting(profile, "AWS_REGION", "AWS_DEFAULT_REGION", "region");
}

const char *profile_ca_bundle(const Profile *profile)
{
    return setting(profile, "AWS_CA_BUNDLE", NULL, "ca_bundle");
}

const char *profile_endpoint(const Profile *profile, const char *service)
{
    char variable[64];

    snprintf(variable, sizeof variable, "AWS_ENDPOINT_URL_%s", service);
    for (char *c = variable; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return setting(profile, variable, "AWS_ENDPOINT_URL", "endpoint_url");
}

const char *aws_domain(const char *region)
{
    return text_starts_with(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}
