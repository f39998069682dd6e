#include "store/location.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/url.h"

/* What follows the last slash. */
static Slice last_name(Slice path)
{
    const char *slash = memrchr(path.data, '/', path.size);

    return slash ? slice_from(path, (size_t)(slash + 1 - path.data)) : path;
}

/* Less its last name, and the slash before that. */
static Slice parent_of(Slice path)
{
    size_t size = path.size - last_name(path).size;

    return (Slice){path.data, size - (size > 1)};
}

static bool is_catalog(Slice name)
{
    return slice_is(name, "lineage.json") || slice_is(name, "lineage.json.sig");
}

char *location_without_catalog(const char *location)
{
    const char *rest = url_after_scheme(location);
    bool is_url = rest != location;
    Slice path = {location, is_url ? strcspn(location, "?") : strlen(location)};
    Slice name = last_name(path);
    struct stat status;

    /* A bucket or a directory may have any name. */
    if (!is_catalog(name) || (is_url && name.data == rest) ||
        (!is_url && stat(location, &status) == 0 && S_ISDIR(status.st_mode)))
        return mem_strdup(location);
    if (name.data == location)
        return mem_strdup(".");
    return mem_printf("%.*s%s", (int)(name.data - location), location, location + path.size);
}

/* sluice names them seg-MILLISECONDS, and after a compaction seg-merged-HEX. */
static bool is_segment(Slice name)
{
    if (scan_skip(&name, "seg-merged-"))
        return name.size > 0;
    return scan_skip(&name, "seg-") && scan_digits(&name).size >= 10 && name.size == 0;
}

char *location_enclosing_chain(const char *name)
{
    Slice path = slice_of(name), whole = path;
    bool is_manifest =
        text_ends_with(name, "/manifest.json") || text_equal(name, "manifest.json") ||
        (text_ends_with(name, ".json") && slice_is(last_name(parent_of(path)), "manifests"));

    if (is_manifest)
        path = parent_of(path);
    if (slice_is(last_name(path), "manifests") || slice_is(last_name(path), "chunks"))
        path = parent_of(path);
    if (is_segment(last_name(path)))
        path = parent_of(path);
    /* The name of a bucket or a host is no folder. */
    if (path.size == whole.size || path.data + path.size < url_after_scheme(name))
        return NULL;
    return path.size ? mem_strndup(path.data, path.size) : mem_strdup(".");
}

/* path is "BUCKET/PREFIX", still encoded. parameter may be NULL. */
static char *bucket_url(const char *scheme, Slice path, const char *parameter, Slice value)
{
    Buffer decoded = {0}, url = {0};

    if (is_catalog(last_name(path)))
        path = parent_of(path);
    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    url_decode(path, &decoded);
    buffer_printf(&url, "%s://", scheme);
    url_encode_path(path.size ? buffer_text(&decoded) : "BUCKET/PREFIX", &url);
    if (parameter && value.size)
        buffer_printf(&url, "?%s=%.*s", parameter, (int)value.size, value.data);
    buffer_free(&decoded);
    return buffer_take(&url);
}

/* What follows marker in text, up to any of stops; empty if marker is not there. */
static Slice after(const char *text, const char *marker, const char *stops)
{
    const char *found = strstr(text, marker);

    found = found ? found + strlen(marker) : "";
    return (Slice){found, strcspn(found, stops)};
}

static const char *parameter_of(const Url *url, const char *name, Arena *arena)
{
    Buffer value = {0};

    url_query_value(url->query, name, &value);
    return arena_take(arena, &value);
}

/* AWS's and Cloudflare's consoles have the bucket in the path, and the folder in ?prefix=. */
static Slice with_prefix(Slice bucket, const Url *url, Arena *arena)
{
    Buffer path = {0};

    buffer_printf(&path, "%.*s/", (int)bucket.size, bucket.data);
    url_encode_path(bucket.size ? parameter_of(url, "prefix", arena) : "", &path);
    return slice_of(arena_take(arena, &path));
}

static char *respell_console(const Url *url, Arena *arena)
{
    Slice none = slice_of("");

    if (strstr(url->host, "console.aws.amazon.com") || strstr(url->host, "console.amazonaws")) {
        Slice bucket = after(
            url->path, strstr(url->path, "/s3/object/") ? "/s3/object/" : "/s3/buckets/", "/");
        const char *region = parameter_of(url, "region", arena);
        return bucket_url("s3", with_prefix(bucket, url, arena), "region",
                          url_is_word(region) ? slice_of(region) : none);
    }
    if (text_equal(url->host, "dash.cloudflare.com")) {
        Slice account = after(url->path, "/", "/");
        return bucket_url("s3", with_prefix(after(url->path, "/buckets/", "/"), url, arena),
                          "region=auto&endpoint",
                          slice_of(arena_printf(arena, "%.*s.r2.cloudflarestorage.com",
                                                (int)account.size, account.data)));
    }
    if (text_equal(url->host, "console.cloud.google.com")) {
        Slice path = after(url->path, "/storage/browser/", ";");
        scan_skip(&path, "_details/");
        return bucket_url("gs", path, NULL, none);
    }
    /* It serves only a browser that is logged in. */
    if (text_equal(url->host, "storage.cloud.google.com"))
        return bucket_url("gs", after(url->path, "/", ";"), NULL, none);
    if (text_starts_with(url->host, "portal.azure.")) {
        /* The account ends a resource's id, whose slashes may be encoded. */
        Slice account = after(url->path, "storageAccounts%2F", "/%");
        Slice container = after(url->path, "/path/", "/");
        if (!account.size)
            account = after(url->path, "storageAccounts/", "/");
        return bucket_url("azblob", container.size ? container : slice_of("CONTAINER/PREFIX"),
                          "storage_account", account.size ? account : slice_of("ACCOUNT"));
    }
    return NULL;
}

/* Hadoop's abfs://CONTAINER@ACCOUNT.dfs.core.windows.net/PREFIX, and wasb:// likewise. */
static char *respell_hadoop(const char *location, Arena *arena)
{
    Slice container = after(location, "://", "@/");
    const char *path = strchr(container.data, '/');

    return bucket_url("azblob",
                      slice_of(arena_printf(arena, "%.*s%.*s", (int)container.size, container.data,
                                            path ? (int)strcspn(path, "?") : 0, path ? path : "")),
                      "storage_account", after(location, "@", "./"));
}

char *location_respell(const char *location)
{
    /* Other tools' schemes, and ours with a slash too few. */
    static const char *const starts[][2] = {
        {"s3a://", "s3"},       {"s3n://", "s3"},       {"arn:aws:s3:::", "s3"},
        {"s3:/", "s3"},         {"gcs://", "gs"},       {"gs:/", "gs"},
        {"az://", "azblob"},    {"azure://", "azblob"}, {"abs://", "azblob"},
        {"azblob:/", "azblob"},
    };
    Arena arena = {0};
    char *respelled = NULL;
    Url url;

    for (size_t i = 0; i < ARRAY_LEN(starts); i++) {
        Slice rest = {location, strcspn(location, "?")};
        /* A login in it is not to be repeated. */
        if (scan_skip_caseless(&rest, starts[i][0]) && !scan_skip(&rest, "/"))
            return bucket_url(starts[i][1], strchr(location, '@') ? slice_of("") : rest, NULL,
                              rest);
    }
    const char *web =
        strstr(location, "://") ? location : arena_printf(&arena, "https://%s", location);
    if (text_starts_with(location, "abfs") || text_starts_with(location, "wasb"))
        respelled = web == location ? respell_hadoop(location, &arena) : NULL;
    else if (url_parse(web, &arena, &url) && text_starts_with(url.scheme, "http"))
        respelled = respell_console(&url, &arena);
    arena_free(&arena);
    return respelled;
}

char *location_of_web_address(const char *location)
{
    Slice none = slice_of("");
    Arena arena = {0};
    char *respelled = NULL;
    Url url;

    if (url_parse(location, &arena, &url)) {
        Slice path = after(url.path, "/", "");
        const char *service = strstr(url.host, ".s3.");

        if (text_equal(url.host, "storage.googleapis.com"))
            respelled = bucket_url("gs", path, NULL, none);
        else if (text_ends_with(url.host, ".blob.core.windows.net"))
            respelled = bucket_url("azblob", path, "storage_account", after(url.host, "", "."));
        else if (text_ends_with(url.host, ".amazonaws.com") && service)
            respelled =
                bucket_url("s3",
                           slice_of(arena_printf(&arena, "%.*s%s", (int)(service - url.host),
                                                 url.host, url.path)),
                           NULL, none);
        else if (text_ends_with(url.host, ".amazonaws.com") && text_starts_with(url.host, "s3."))
            respelled = bucket_url("s3", path, NULL, none);
    }
    arena_free(&arena);
    return respelled;
}
