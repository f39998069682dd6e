#include "tests/support/http_answer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <time.h>

#include "base/digest.h"
#include "base/jsonout.h"
#include "base/mem.h"
#include "base/text.h"
#include "store/driver.h"
#include "store/http/reply.h"
#include "store/url.h"

#define GCS_OBJECTS "/storage/v1/b/bucket/o"

enum { PAGE_KEYS = 1000 };

bool server_request_header(const ServerRequest *request, const char *name, Buffer *out)
{
    size_t size = strlen(name);

    for (const char *line = request->head; (line = strchr(line, '\n')); line++) {
        if (strncasecmp(line + 1, name, size) != 0 || line[size + 1] != ':')
            continue;
        const char *value = line + size + 2 + strspn(line + size + 2, " ");
        if (out)
            buffer_append(out, value, strcspn(value, "\r"));
        return true;
    }
    return false;
}

/* Cuts the bucket from a path, whichever style names it. NULL if it is another bucket's. */
static const char *key_in_bucket(const ServerRequest *request, const char *path)
{
    Buffer host = {0};

    server_request_header(request, "Host", &host);
    bool virtual_host = text_starts_with(buffer_text(&host), "bucket.");
    buffer_free(&host);
    if (virtual_host)
        return path + (*path == '/');
    if (text_equal(path, "/bucket") || text_equal(path, GCS_OBJECTS))
        return "";
    if (text_starts_with(path, GCS_OBJECTS "/"))
        return path + strlen(GCS_OBJECTS "/");
    return text_starts_with(path, "/bucket/") ? path + strlen("/bucket/") : NULL;
}

void server_request_parse(char *head, ServerRequest *out)
{
    size_t method_size = strcspn(head, " ");
    const char *target = head + method_size + (head[method_size] == ' ');
    Buffer path = {0};

    /* A proxy is sent the whole URL. */
    if (text_starts_with(target, "http://"))
        target += strlen("http://") + strcspn(target + strlen("http://"), "/ ");
    size_t path_size = strcspn(target, "? ");
    const char *query = target + path_size + (target[path_size] == '?');
    *out = (ServerRequest){.head = head,
                           .method = mem_strndup(head, method_size),
                           .query = mem_strndup(query, strcspn(query, " "))};
    url_decode((Slice){target, path_size}, &path);
    const char *key = key_in_bucket(out, buffer_text(&path));
    out->key = mem_strdup(key ? key : buffer_text(&path));
    out->listing = key && !*key;
    out->conditional = server_request_header(out, "If-None-Match", NULL) ||
                       server_request_header(out, "If-Modified-Since", NULL);
    buffer_free(&path);
}

void server_request_free(ServerRequest *request)
{
    free(request->method);
    free(request->key);
    free(request->query);
    free(request->head);
    free(request->body);
}

static bool is_for_azure(const ServerRequest *request)
{
    return server_request_header(request, "x-ms-version", NULL);
}

static bool is_for_gcs_json(const ServerRequest *request)
{
    return text_starts_with(request->head, "GET " GCS_OBJECTS);
}

static void answer_error(int status, const char *code, ServerAnswer *out)
{
    out->status = status;
    buffer_printf(&out->body, "<?xml version=\"1.0\"?>\n<Error><Code>%s</Code></Error>", code);
}

static void add_date(const char *name, time_t seconds, Buffer *headers)
{
    struct tm utc;
    char text[40];

    strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&seconds, &utc));
    buffer_printf(headers, "%s: %s\r\n", name, text);
}

static void add_element(const char *name, const char *text, Buffer *xml)
{
    buffer_printf(xml, "<%s>", name);
    for (; *text; text++) {
        if (*text == '&' || *text == '<')
            buffer_printf(xml, "&#%d;", *text);
        else
            buffer_putc(xml, *text);
    }
    buffer_printf(xml, "</%s>", name);
}

/* Each of these writes the keys from first up to end. */
static void write_gcs_page(const KeyList *keys, size_t first, size_t end, Buffer *out)
{
    json_t *page = json_object(), *items = json_array();

    for (size_t i = first; i < end; i++) {
        json_t *size = json_sprintf("%" PRIu64, keys->sizes_bytes[i]);
        json_array_append_new(items, json_pack("{s:s,s:o}", "name", keys->keys[i], "size", size));
    }
    if (first < end)
        json_object_set(page, "items", items);
    if (end < keys->count)
        json_object_set_new(page, "nextPageToken", json_string(keys->keys[end - 1]));
    json_decref(items);
    jsonout_write(page, false, out);
}

static void write_azure_page(const KeyList *keys, size_t first, size_t end, Buffer *xml)
{
    buffer_puts(xml, "\xef\xbb\xbf<EnumerationResults><Blobs>");
    for (size_t i = first; i < end; i++) {
        buffer_puts(xml, "<Blob>");
        add_element("Name", keys->keys[i], xml);
        buffer_printf(
            xml, "<Properties><Content-Length>%" PRIu64 "</Content-Length></Properties></Blob>",
            keys->sizes_bytes[i]);
    }
    buffer_puts(xml, "</Blobs>");
    add_element("NextMarker", end < keys->count ? keys->keys[end - 1] : "", xml);
    buffer_puts(xml, "</EnumerationResults>");
}

static void write_s3_page(const KeyList *keys, size_t first, size_t end, Buffer *xml)
{
    bool truncated = end < keys->count;

    buffer_puts(xml, "<ListBucketResult>");
    add_element("IsTruncated", truncated ? "true" : "false", xml);
    if (truncated)
        add_element("NextContinuationToken", keys->keys[end - 1], xml);
    for (size_t i = first; i < end; i++) {
        buffer_puts(xml, "<Contents>");
        add_element("Key", keys->keys[i], xml);
        buffer_printf(xml, "<Size>%" PRIu64 "</Size></Contents>", keys->sizes_bytes[i]);
    }
    buffer_puts(xml, "</ListBucketResult>");
}

static void write_page(const ServerRequest *request, const KeyList *keys, const char *after,
                       Buffer *out)
{
    size_t first = 0;

    while (first < keys->count && strcmp(keys->keys[first], after) <= 0)
        first++;
    size_t end = MIN(first + PAGE_KEYS, keys->count);
    if (is_for_azure(request))
        write_azure_page(keys, first, end, out);
    else if (is_for_gcs_json(request))
        write_gcs_page(keys, first, end, out);
    else
        write_s3_page(keys, first, end, out);
}

static int compare_names(const void *a, const void *b, void *names)
{
    return strcmp(((char **)names)[*(const size_t *)a], ((char **)names)[*(const size_t *)b]);
}

/* By their names on disk. store_list would undo the escapes in them. */
static bool list_files(Store *files, const char *prefix, KeyList *out, Error *err)
{
    Page page = {.prefix = prefix};
    bool ok = files->ops->list(files, &page, err);
    size_t *order = mem_alloc(page.keys.count, sizeof *order);

    for (size_t i = 0; i < page.keys.count; i++)
        order[i] = i;
    qsort_r(order, page.keys.count, sizeof *order, compare_names, page.keys.keys);
    *out = (KeyList){0};
    for (size_t i = 0; i < page.keys.count; i++)
        key_list_add_sized(out, mem_strdup(page.keys.keys[order[i]]),
                           page.keys.sizes_bytes[order[i]]);
    key_list_free(&page.keys);
    free(order);
    return ok;
}

static void answer_listing(Store *files, const ServerRequest *request, ServerAnswer *out)
{
    Buffer prefix = {0};
    Buffer after = {0};
    KeyList keys;
    Error err;

    url_query_value(request->query, "prefix", &prefix);
    url_query_value(request->query, "continuation-token", &after);
    url_query_value(request->query, "marker", &after);
    url_query_value(request->query, "pageToken", &after);
    if (list_files(files, buffer_text(&prefix), &keys, &err))
        write_page(request, &keys, buffer_text(&after), &out->body);
    else
        answer_error(500, "InternalError", out);
    key_list_free(&keys);
    buffer_free(&prefix);
    buffer_free(&after);
}

/* Adds the validators, and says whether the request's condition makes the answer a 304. */
static bool validate(ServerValidation validation, const ServerRequest *request,
                     const Object *object, Buffer *headers)
{
    time_t modified = (time_t)((object->stored_ms - 1) / 1000);
    Buffer condition = {0};
    char etag[64];
    bool unchanged;

    if (validation == VALIDATE_MTIME_ETAG)
        snprintf(etag, sizeof etag, "\"%" PRIx64 "-%zx\"", (uint64_t)modified, object->body.size);
    else
        snprintf(
            etag, sizeof etag, "%s\"%016" PRIx64 "\"", validation == VALIDATE_WEAK_ETAG ? "W/" : "",
            validation == VALIDATE_WEAK_ETAG ? 0 : digest_quick(buffer_slice(&object->body), 0));
    add_date("Last-Modified", modified, headers);
    if (validation != VALIDATE_DATE)
        buffer_printf(headers, "ETag: %s\r\n", etag);
    if (server_request_header(request, "If-None-Match", &condition))
        unchanged = text_equal(condition.data, etag);
    else
        unchanged = server_request_header(request, "If-Modified-Since", &condition) &&
                    modified * INT64_C(1000) <= http_date_ms(condition.data);
    buffer_free(&condition);
    return unchanged && validation != VALIDATE_NEVER;
}

/* Takes only "bytes=N-", as tailrace sends it. */
static void apply_range(const ServerRequest *request, ServerAnswer *out)
{
    Buffer range = {0}, wanted = {0};

    if (server_request_header(request, "If-Match", &wanted) &&
        !strstr(out->headers.data, wanted.data)) {
        buffer_free(&out->body);
        answer_error(412, "PreconditionFailed", out);
    } else if (server_request_header(request, "Range", &range)) {
        size_t size = out->body.size;
        size_t first = MIN(strtoul(range.data + strlen("bytes="), NULL, 10), size);

        out->status = first < size ? 206 : 416;
        buffer_printf(&out->headers, "Content-Range: bytes %zu-%zu/%zu\r\n", first, size - 1, size);
        memmove(out->body.data, out->body.data + first, size - first);
        buffer_truncate(&out->body, size - first);
    }
    buffer_free(&range);
    buffer_free(&wanted);
}

static void answer_object(Store *files, ServerValidation validation, const ServerRequest *request,
                          ServerAnswer *out)
{
    Object object;
    Error err;

    if (!store_get(files, &(Request){.key = request->key, .limit_bytes = SIZE_MAX}, &object,
                   &err)) {
        answer_error(500, "InternalError", out);
    } else if (object.status == OBJECT_MISSING) {
        answer_error(404, is_for_azure(request) ? "BlobNotFound" : "NoSuchKey", out);
    } else if (is_for_gcs_json(request)) {
        buffer_printf(&out->body, "{\"size\": \"%zu\"}", object.body.size);
        buffer_free(&object.body);
    } else if (validate(validation, request, &object, &out->headers)) {
        out->status = 304;
        buffer_free(&object.body);
    } else {
        out->body = object.body;
        if (validation != VALIDATE_NEVER)
            apply_range(request, out);
    }
}

static void answer_soundly(const char *directory, ServerValidation validation,
                           const ServerRequest *request, ServerAnswer *out)
{
    Error err;
    Store *files = *request->key == '/' ? NULL : store_open(directory, NULL, &err);

    if (!text_equal(request->method, "GET") && !text_equal(request->method, "HEAD"))
        answer_error(405, "MethodNotAllowed", out);
    else if (!files)
        answer_error(404, is_for_azure(request) ? "ContainerNotFound" : "NoSuchBucket", out);
    else if (request->listing)
        answer_listing(files, request, out);
    else
        answer_object(files, validation, request, out);
    store_close(files);
}

void server_answer(const char *directory, ServerValidation validation, const ServerRequest *request,
                   const ServerFault *fault, ServerAnswer *out)
{
    *out = (ServerAnswer){.status = fault->status ? fault->status : 200};
    if (!fault->headers || !strstr(fault->headers, "Date:"))
        add_date("Date", time(NULL), &out->headers);
    buffer_puts(&out->headers, fault->headers ? fault->headers : "");
    if (fault->code)
        answer_error(out->status, fault->code, out);
    else if (fault->body)
        buffer_puts(&out->body, fault->body);
    else if (!fault->status)
        answer_soundly(directory, validation, request, out);
}
