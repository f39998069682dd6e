#include "store/address.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/variable.h"
#include "store/url.h"

static bool check_parameters(const Address *address, Error *err)
{
    for (Slice rest = slice_of(address->query); rest.size;) {
        Slice parameter = scan_until(&rest, '&');
        Slice name = scan_until(&parameter, '=');
        bool known = name.size == 0 || slice_is(name, "prefix");

        for (const char *const *taken = address->form->parameters; *taken; taken++)
            known |= slice_is(name, *taken);
        if (known)
            continue;
        error_set(err, ERROR_USAGE, NULL, "unknown parameter \"%.*s\" in the store's URL",
                  (int)name.size, name.data);
        error_hint(err, "%s; write a ? in a prefix as %%3F", address->form->parameter_hint);
        return false;
    }
    return true;
}

static void read_prefix(Slice folder, Address *address)
{
    const char *outer = address_parameter(address, "prefix");
    Buffer text = {0};

    while (scan_skip(&folder, "/"))
        continue;
    while (folder.size && folder.data[folder.size - 1] == '/')
        folder.size--;
    buffer_puts(&text, outer ? outer : "");
    url_decode(folder, &text);
    buffer_puts(&text, folder.size ? "/" : "");
    address->prefix = arena_take(&address->arena, &text);
    buffer_printf(&text, "%s://%s/%s", address->form->scheme, address->name, address->prefix);
    buffer_truncate(&text, text.size - text_ends_with(text.data, "/"));
    address->display = arena_take(&address->arena, &text);
}

bool address_parse(const char *location, const AddressForm *form, Address *out, Error *err)
{
    Url url;

    *out = (Address){.form = form};
    /* The bucket is parsed as the start of the path. As a host, one named 20260101 would be taken
     * for an IPv4 address, and rewritten. */
    bool parsed = url_parse(arena_printf(&out->arena, "bucket://-/%s", url_after_scheme(location)),
                            &out->arena, &url);
    Slice path = slice_of(url.path);
    scan_skip(&path, "/");
    out->name = arena_slice(&out->arena, scan_until(&path, '/')).data;
    out->query = url.query;
    if (strpbrk(out->name, ":@"))
        return FAIL(err, ERROR_USAGE, form->login_hint,
                    "a URL that starts with %s:// takes no keys, host or port", form->scheme);
    if (!parsed || !url_is_word(out->name) || *out->name == '.') {
        error_set(err, ERROR_USAGE, NULL, "\"%s\" is not the name of a %s", out->name, form->noun);
        error_hint(err, "write %s://%s/prefix", form->scheme, form->noun);
        return false;
    }
    read_prefix(path, out);
    return check_parameters(out, err);
}

void address_free(Address *address)
{
    arena_free(&address->arena);
}

const char *address_parameter(Address *address, const char *name)
{
    Buffer value = {0};

    return url_query_value(address->query, name, &value) && value.size
               ? arena_take(&address->arena, &value)
               : NULL;
}

bool address_switch(Address *address, const char *name, bool *out, Error *err)
{
    const char *value = address_parameter(address, name);

    if (!value)
        return true;
    *out = variable_means_true(value);
    return *out || !strcasecmp(value, "false") || !strcasecmp(value, "f") ||
           text_equal(value, "0") ||
           FAIL(err, ERROR_USAGE, "write true or false", "%s has a value that is not a boolean",
                name);
}

bool address_fail_missing(const Address *address, bool has_answered, const char *hint, Error *err)
{
    return FAIL(err, has_answered ? ERROR_TRANSIENT : ERROR_USAGE, hint, "the %s %s does not exist",
                address->form->noun, address->name);
}

char *endpoint_parse(const char *text, const char *default_scheme, Error *err)
{
    char *url =
        strstr(text, "://") ? mem_strdup(text) : mem_printf("%s://%s", default_scheme, text);
    char *host = strpbrk(url, "@?# ") ? NULL : url_http_host(url);

    if (!host) {
        char *shown = url_without_secrets(text);
        error_set(err, ERROR_USAGE, "write it like https://host:port, with no user or query",
                  "the endpoint %s is not a plain http(s) URL", shown);
        free(shown);
        free(url);
        return NULL;
    }
    free(host);
    for (size_t size = strlen(url); url[size - 1] == '/'; size--)
        url[size - 1] = '\0';
    return url;
}

bool endpoint_is_private(const char *url)
{
    char *host = url_http_host(url);
    struct in_addr address;
    bool private =
        host && (url_is_https(url) || text_equal(host, "localhost") || text_equal(host, "::1") ||
                 (inet_pton(AF_INET, host, &address) == 1 &&
                  ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET));

    free(host);
    return private;
}
