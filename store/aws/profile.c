#include "store/aws/profile.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"

enum { LONGEST_LINE_BYTES = 32 << 10, MOST_LINES = 200000 };

const char *aws_env(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

static char *trim(char *text)
{
    size_t size = strlen(text);

    while (size && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    return text + strspn(text, " \t");
}

/* The config file says [profile NAME], but for [default]; the credentials file says [NAME]. */
static bool opens_profile(char *header, const char *name, bool is_config)
{
    header[strcspn(header, "]")] = '\0';
    header = trim(header + 1);
    if (is_config && text_starts_with(header, "profile") && isspace((unsigned char)header[7]))
        return text_equal(trim(header + 7), name);
    return text_equal(header, name) && (!is_config || text_equal(name, "default"));
}

/* Returns whether the key has no value, and so opens an indented block. */
static bool add_setting(Profile *profile, char *line)
{
    char *equals = strchr(line, '=');

    if (!equals)
        return false;
    *equals = '\0';
    char *key = trim(line);
    char *value = trim(equals + 1);
    for (char *c = key; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (*value)
        map_put(&profile->values, slice_of(key), arena_strdup(&profile->arena, value));
    return !*value;
}

static void read_settings(FILE *file, bool is_config, Profile *profile)
{
    char *line = mem_alloc(1, LONGEST_LINE_BYTES);
    bool inside = false;
    bool in_block = false;

    for (size_t i = 0; i < MOST_LINES && fgets(line, LONGEST_LINE_BYTES, file); i++) {
        char *text = trim(line);
        if (*text == '[') {
            inside = opens_profile(text, profile->name, is_config);
            profile->found |= inside;
            in_block = false;
        } else if (inside && *text && !strchr("#;", *text) && !(in_block && text != line)) {
            in_block = add_setting(profile, text);
        }
    }
    explicit_bzero(line, LONGEST_LINE_BYTES);
    free(line);
}

static char *path_of(const char *variable, const char *file)
{
    const char *path = aws_env(variable);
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
    return path ? mem_printf("%s%s", home, path + 1) : mem_printf("%s/.aws/%s", home, file);
}

static void read_file(const char *variable, const char *name, Profile *profile)
{
    char *path = path_of(variable, name);
    FILE *file = fopen(path, "re");

    free(path);
    if (!file)
        return;
    read_settings(file, text_equal(name, "config"), profile);
    fclose(file);
}

void profile_load(const char *name, Profile *out)
{
    if (!name)
        name = aws_env("AWS_PROFILE");
    if (!name)
        name = aws_env("AWS_DEFAULT_PROFILE");
    *out = (Profile){.named = name && !text_equal(name, "default")};
    out->name = arena_strdup(&out->arena, name ? name : "default");
    read_file("AWS_CONFIG_FILE", "config", out);
    read_file("AWS_SHARED_CREDENTIALS_FILE", "credentials", out);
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
