#include "store/aws/profile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/variable.h"

#define LONGEST_FILE_BYTES (16 * MIB)

/* A section is headed [KIND NAME]; or [NAME] in the credentials file, where kind is NULL. */
static bool opens_section(Slice header, const char *kind, const char *name)
{
    Slice title = scan_trim(scan_until(&header, ']'));

    if (!kind)
        return slice_is(title, name);
    if (scan_skip(&title, kind))
        return (scan_skip(&title, " ") || scan_skip(&title, "\t")) &&
               slice_is(scan_trim(title), name);
    return text_equal(kind, "profile") && text_equal(name, "default") && slice_is(title, name);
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

/* block is the key of the indented block that the line is in, or NULL. Returns the line's key if it
 * has no value, and so opens such a block. */
static const char *add_setting(Profile *profile, const char *block, Slice line)
{
    size_t key_size = 0;

    while (key_size < line.size && line.data[key_size] != '=' && line.data[key_size] != ':')
        key_size++;
    if (key_size == line.size)
        return NULL;
    Slice name = scan_trim((Slice){line.data, key_size});
    char *key = arena_printf(&profile->arena, "%s%s%.*s", block ? block : "", block ? "." : "",
                             (int)name.size, name.data);
    for (char *c = key; *c; c++)
        *c = (char)tolower((unsigned char)*c);

    Slice value = slice_from(line, key_size + 1);
    /* A command's quotes and semicolons are the shell's. */
    value = text_equal(key, "credential_process") ? scan_trim(value) : bare_value(value);
    if (value.size)
        map_put(&profile->values, slice_of(key),
                arena_strndup(&profile->arena, value.data, value.size));
    return value.size ? NULL : key;
}

/* Returns whether text has the section. */
static bool read_section(Slice text, const char *kind, const char *name, Profile *profile)
{
    const char *block = NULL;
    bool inside = false, found = false;

    scan_skip(&text, UTF8_BYTE_ORDER_MARK);
    while (text.size) {
        Slice written = scan_until(&text, '\n');
        Slice line = scan_trim(written);
        bool nested = block && line.data != written.data;

        if (scan_skip(&line, "[")) {
            inside = opens_section(line, kind, name);
            found |= inside;
            block = NULL;
        } else if (!inside || !line.size || starts_comment(line.data[0])) {
            continue;
        } else if (!nested) {
            block = add_setting(profile, NULL, line);
        } else if (kind && text_equal(kind, "services")) {
            add_setting(profile, block, line);
        }
    }
    return found;
}

/* As in the AWS tools, a file that cannot be read says nothing. */
static void read_shared_file(const char *variable, const char *in_home, Buffer *out)
{
    const char *given = variable_value(variable);
    char *path = given && !text_starts_with(given, "~/")
                     ? mem_strdup(given)
                     : variable_home_path(given ? given + strlen("~/") : in_home);

    if (!file_read(path, LONGEST_FILE_BYTES, out))
        buffer_wipe(out);
    free(path);
}

void profile_load(const char *name, const AwsChoices *choices, Profile *out)
{
    Buffer config = {0}, credentials = {0};

    if (!name)
        name = variable_value("AWS_PROFILE");
    if (!name)
        name = variable_value("AWS_DEFAULT_PROFILE");
    *out = (Profile){.named = name && !text_equal(name, "default"), .choices = choices};
    out->name = arena_strdup(&out->arena, name ? name : "default");
    read_shared_file("AWS_CONFIG_FILE", ".aws/config", &config);
    read_shared_file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", &credentials);
    /* A setting in the credentials file outranks one in the config file. */
    out->found = read_section(buffer_slice(&config), "profile", out->name, out);
    out->found |= read_section(buffer_slice(&credentials), NULL, out->name, out);
    const char *services = profile_get(out, "services");
    if (services)
        read_section(buffer_slice(&config), "services", services, out);
    buffer_wipe(&config);
    buffer_wipe(&credentials);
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

static const char *first_of(const char *preferred, const char *other)
{
    return preferred ? preferred : other;
}

static const char *setting(const Profile *profile, const char *variable, const char *key)
{
    return first_of(variable_value(variable), profile_get(profile, key));
}

const char *profile_region(const Profile *profile)
{
    return first_of(first_of(profile->choices->region, variable_value("AWS_REGION")),
                    setting(profile, "AWS_DEFAULT_REGION", "region"));
}

const char *profile_ca_bundle(const Profile *profile)
{
    return setting(profile, "AWS_CA_BUNDLE", "ca_bundle");
}

bool profile_wants_fips(const Profile *profile)
{
    return variable_means_true(first_of(
        profile->choices->fips, setting(profile, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")));
}

bool profile_wants_dualstack(const Profile *profile)
{
    return variable_means_true(
        first_of(profile->choices->dualstack,
                 setting(profile, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")));
}

const char *profile_endpoint(const Profile *profile, const char *service)
{
    char variable[64], key[64];

    if (variable_means_true(setting(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                                    "ignore_configured_endpoint_urls")))
        return NULL;
    snprintf(key, sizeof key, "%s.endpoint_url", service);
    snprintf(variable, sizeof variable, "AWS_ENDPOINT_URL_%s", service);
    for (char *c = variable; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return first_of(first_of(variable_value(variable), setting(profile, "AWS_ENDPOINT_URL", key)),
                    profile_get(profile, "endpoint_url"));
}

const char *aws_domain(const char *region)
{
    return text_starts_with(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}
