#include "store/azure/blob.h"

#include <stdlib.h>
#include <time.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/azure/account.h"
#include "store/azure/identity.h"
#include "store/driver.h"
#include "store/escape.h"
#include "store/http/object.h"
#include "store/url.h"
#include "store/xml.h"

#define API_VERSION "2021-12-02"

typedef struct {
    Store store;
    AzureAccount account;
    char *root; /* the prefix, as the container has it */
    Bearer *bearer;
    _Atomic bool has_answered;
} Container;

/* Adds any SAS to url. request is NULL for a listing. */
static bool ask(Container *container, const Request *request, Buffer *url, HttpReply *out,
                Error *err)
{
    const AzureAccount *account = &container->account;
    Clock *clock = store_clock(&container->store);
    time_t now = (time_t)(clock->unix_ms(clock) / 1000);
    struct tm utc;
    char headers[96];
    Buffer signature = {0};

    strftime(headers, sizeof headers,
             "x-ms-date: %a, %d %b %Y %H:%M:%S GMT\nx-ms-version: " API_VERSION "\n",
             gmtime_r(&now, &utc));
    if (account->login == LOGIN_SAS) {
        buffer_printf(url, "%c%s", request ? '?' : '&', account->secret.data);
        url_query_value(account->secret.data, "sig", &signature);
    }
    HttpCall call = {.url = url->data,
                     .headers = headers,
                     .sign = account->login == LOGIN_SHARED_KEY ? azure_account_sign : NULL,
                     .signer = account};
    bool ok = bearer_send(container->bearer, &container->store, request, call, out, err);
    http_reply_forget_secret(out, signature.data);
    buffer_wipe(&signature);
    return ok;
}

static XmlWord code_of(const HttpReply *reply)
{
    XmlWord code = {0};

    if (url_is_word(reply->error_code))
        memcpy(code.text, reply->error_code, sizeof code.text);
    else if (reply->status >= 400 && reply->body.size)
        code = xml_find_word(buffer_slice(&reply->body), "Code");
    return code;
}

static const char *hint_for(Container *container, long status, const char *code)
{
    bool has_token = false;
    Error unused;

    if (text_equal(code, "BlobArchived"))
        return "rehydrate the blob from the archive tier";
    /* To a stranger, a private container is a 401, a 404 or a 409, by the account's settings. */
    if (status != 401 && status != 403 && status != 404 && status != 409)
        return NULL;
    switch (container->account.login) {
    case LOGIN_SHARED_KEY:
        return "check the account's name and key, that the account permits shared keys, and this "
               "machine's clock";
    case LOGIN_SAS:
        return "check that the SAS is whole, has not expired, and permits read and list (sp=rl)";
    case LOGIN_ENTRA:
        bearer_find(container->bearer, &has_token, &unused);
        break;
    case LOGIN_ANONYMOUS:
        break;
    }
    return has_token
               ? "give the identity the role Storage Blob Data Reader on the container, and "
                 "check its tenant"
               : "the request had no credentials: set AZURE_STORAGE_KEY, "
                 "AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_CONNECTION_STRING; or " HINT_AZURE_LOGIN;
}

/* Always false. */
static bool explain(Container *container, const HttpReply *reply, Error *err)
{
    XmlWord code = code_of(reply);
    Buffer message = {0};

    if (text_equal(code.text, "ContainerNotFound"))
        return address_fail_missing(&container->account.address, container->has_answered,
                                    "check the names of the container and of the storage account",
                                    err);
    http_fail(reply, code.text, hint_for(container, reply->status, code.text), err);
    if (text_equal(code.text, "AuthorizationFailure")) {
        Error plain = *err;
        error_hint(err, "%s; the account's firewall must also let this machine in", plain.hint);
    }
    if (reply->body.size && xml_find(buffer_slice(&reply->body), "Message", &message))
        http_quote(message.data, err);
    buffer_free(&message);
    return false;
}

static bool blob_get(Store *store, const Request *request, Object *out, Error *err)
{
    Container *container = (Container *)store;
    Buffer url = {0};
    HttpReply reply;

    buffer_printf(&url, "%s/%s/", container->account.endpoint, container->account.address.name);
    url_encode_path(container->root, &url);
    url_encode_path(request->key, &url);
    bool ok = ask(container, request, &url, &reply, err);
    XmlWord code = code_of(&reply);
    /* Azure never hides a missing blob behind a 403, but does hide a private one behind a 404. */
    bool is_fault = reply.status == 403 ||
                    (reply.status == 404 && *code.text && !text_equal(code.text, "BlobNotFound"));
    if (ok && (is_fault || !http_object_take(store, request, &reply, out)))
        ok = explain(container, &reply, err);
    if (ok)
        container->has_answered = true;
    http_reply_free(&reply);
    buffer_wipe(&url);
    return ok;
}

typedef struct {
    Page *page;
    const char *root;
    Buffer name; /* of the blob being read, as is the size */
    uint64_t size_bytes;
    bool whole;
} PageReader;

static void visit_listing(void *context, const char *path, const char *text)
{
    PageReader *reader = context;

    if (text_equal(path, "EnumerationResults/Blobs/Blob/Name")) {
        buffer_puts(&reader->name, text);
    } else if (text_equal(path, "EnumerationResults/Blobs/Blob/Properties/Content-Length")) {
        scan_number(slice_of(text), 10, &reader->size_bytes);
    } else if (text_equal(path, "EnumerationResults/Blobs/Blob")) {
        page_add(reader->page, reader->root, buffer_text(&reader->name), reader->size_bytes);
        buffer_free(&reader->name);
        reader->size_bytes = 0;
    } else if (text_equal(path, "EnumerationResults/Blobs/BlobPrefix/Name")) {
        page_add(reader->page, reader->root, text, 0);
    } else if (text_equal(path, "EnumerationResults/NextMarker")) {
        /* Only an empty marker ends a listing. A page with no blobs may come before that. */
        buffer_puts(&reader->page->next_token, text);
        reader->page->truncated = *text != '\0';
    } else if (text_equal(path, "EnumerationResults")) {
        reader->whole = true;
    }
}

static bool blob_list(Store *store, Page *page, Error *err)
{
    Container *container = (Container *)store;
    PageReader reader = {.page = page, .root = container->root};
    char *prefix = mem_printf("%s%s", container->root, page->prefix);
    Buffer url = {0};
    HttpReply reply;

    /* In the order of their names, as the signature needs them. */
    buffer_printf(&url, "%s/%s?comp=list", container->account.endpoint,
                  container->account.address.name);
    url_add_parameter(&url, "delimiter", page->one_level ? "/" : NULL);
    url_add_parameter(&url, "marker", page->token);
    url_add_parameter(&url, "prefix", *prefix ? prefix : NULL);
    url_add_parameter(&url, "restype", "container");
    bool ok = ask(container, NULL, &url, &reply, err) &&
              (reply.status == 200 || explain(container, &reply, err));
    if (ok && !(xml_visit(buffer_slice(&reply.body), visit_listing, &reader) && reader.whole))
        ok = FAIL(err, ERROR_TRANSIENT, "check the endpoint, and any proxy before it",
                  "the answer is not a listing from Azure");
    if (ok)
        container->has_answered = true;
    http_reply_free(&reply);
    buffer_free(&reader.name);
    buffer_wipe(&url);
    free(prefix);
    return ok;
}

static void blob_close(Store *store)
{
    Container *container = (Container *)store;

    bearer_free(container->bearer);
    azure_account_free(&container->account);
    free(container->root);
    free(container);
}

Store *azure_blob_open(const char *location, const StoreOptions *options, Error *err)
{
    static const StoreOps ops = {.get = blob_get, .list = blob_list, .close = blob_close};
    Container *container = mem_alloc(1, sizeof *container);
    const AzureAccount *account = &container->account;
    Buffer root = {0};

    if (!azure_account_parse(location, options, &container->account, err)) {
        blob_close(&container->store);
        return NULL;
    }
    store_init(&container->store, &ops, account->address.display, options->clock);
    container->store.escape = ESCAPE_AZURE;
    escape_key(account->address.prefix, ESCAPE_AZURE, &root);
    container->root = buffer_take(&root);

    TokenRequest tokens = azure_token_request("https://storage.azure.com", options->token_command,
                                              store_clock(&container->store));
    if (account->login != LOGIN_ENTRA)
        tokens.search = NULL;
    container->bearer = bearer_new(tokens, options->timeout_ms);
    return &container->store;
}
