#include "store/azure/account.h"

#include <assert.h>
#include <stdlib.h>

#include <openssl/hmac.h>

#include "base/digest.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/variable.h"
#include "store/url.h"

#define HINT_CONNECTION_STRING "copy it whole from the storage account's Access keys page"

static const AddressForm form = {
    .scheme = "azblob",
    .noun = "container",
    .parameters =
        (const char *const[]){"storage_account", "domain", "protocol", "cdn", "localemu", NULL},
    .parameter_hint = "use storage_account, domain, protocol, cdn or localemu; a SAS goes in "
                      "AZURE_STORAGE_SAS_TOKEN",
    .login_hint = "write azblob://container/prefix?storage_account=NAME, and give a key in "
                  "AZURE_STORAGE_KEY",
};

/* A member of "Name=value;Name=value"; empty if there is none. */
static Slice connection_member(Slice connection, const char *name)
{
    while (connection.size) {
        Slice member = scan_until(&connection, ';');
        if (slice_is_caseless(scan_trim(scan_until(&member, '=')), name))
            return scan_trim(member);
    }
    return slice_of("");
}

/* The URL's parameter, else the variable, else fallback. */
static const char *setting(Address *address, const char *parameter, const char *variable,
                           Slice fallback)
{
    const char *given = address_parameter(address, parameter);
    Slice value = variable_bare(variable);

    return given ? given : arena_slice(&address->arena, value.size ? value : fallback).data;
}

static bool use_key(AzureAccount *account, Slice name, Slice key, const char *source, Error *err)
{
    account->login = LOGIN_SHARED_KEY;
    account->name = arena_slice(&account->address.arena, name).data;
    if (!url_is_word(account->name))
        return FAIL(err, ERROR_USAGE, "set AZURE_STORAGE_ACCOUNT too",
                    "%s has a key, but no account's name goes with it", source);
    return text_base64_decode(key, &account->secret) ||
           FAIL(err, ERROR_USAGE, "copy the key whole from the storage account's Access keys page",
                "the key in %s is not in base64", source);
}

static bool use_sas(AzureAccount *account, Slice sas, const char *source, Error *err)
{
    /* The portal shows it alone, with a question mark, and at the end of a URL. */
    if (memchr(sas.data, '?', sas.size))
        scan_until(&sas, '?');
    account->login = LOGIN_SAS;
    buffer_append(&account->secret, sas.data, sas.size);
    const char *query = buffer_text(&account->secret);
    return (strstr(query, "sig=") && !strpbrk(query, " \t\r\n#")) ||
           FAIL(err, ERROR_USAGE, "give all of it, like sv=...&sp=rl&sig=..., in quotes",
                "%s does not hold a shared access signature", source);
}

static bool use_connection_string(AzureAccount *account, Slice connection, Error *err)
{
    static const char source[] = "the Azure connection string";
    Slice key = connection_member(connection, "AccountKey");
    Slice sas = connection_member(connection, "SharedAccessSignature");

    if (key.size)
        return use_key(account, connection_member(connection, "AccountName"), key, source, err);
    return sas.size ? use_sas(account, sas, source, err)
                    : FAIL(err, ERROR_USAGE, HINT_CONNECTION_STRING,
                           "%s has neither AccountKey nor SharedAccessSignature", source);
}

static const char *endpoint_in_connection_string(Slice connection, Arena *arena, Error *err)
{
    Slice whole = connection_member(connection, "BlobEndpoint");
    Slice protocol = connection_member(connection, "DefaultEndpointsProtocol");
    Slice name = connection_member(connection, "AccountName");
    Slice suffix = connection_member(connection, "EndpointSuffix");

    if (whole.size)
        return arena_slice(arena, whole).data;
    if (!name.size) {
        error_set(err, ERROR_USAGE, HINT_CONNECTION_STRING,
                  "the Azure connection string has neither AccountName nor BlobEndpoint");
        return NULL;
    }
    return arena_printf(arena, "%s://%s.blob.%s",
                        protocol.size ? arena_slice(arena, protocol).data : "https",
                        arena_slice(arena, name).data,
                        suffix.size ? arena_slice(arena, suffix).data : "core.windows.net");
}

static const char *endpoint_in_settings(Address *address, const char *name, Slice connection,
                                        Error *err)
{
    Slice fallback = connection_member(connection, "DefaultEndpointsProtocol");
    const char *protocol = setting(address, "protocol", "AZURE_STORAGE_PROTOCOL",
                                   fallback.size ? fallback : slice_of("https"));
    const char *domain =
        setting(address, "domain", "AZURE_STORAGE_DOMAIN", slice_of("blob.core.windows.net"));
    bool is_cdn = variable_means_true(variable_value("AZURE_STORAGE_IS_CDN"));
    bool is_emulator = variable_means_true(variable_value("AZURE_STORAGE_IS_LOCAL_EMULATOR"));

    if (!address_switch(address, "cdn", &is_cdn, err) ||
        !address_switch(address, "localemu", &is_emulator, err))
        return NULL;
    if (!url_is_word(name)) {
        error_set(
            err, ERROR_USAGE,
            "set AZURE_STORAGE_ACCOUNT, or write azblob://container/prefix?storage_account=NAME",
            "the name of the storage account is %s", *name ? "malformed" : "not given");
        return NULL;
    }
    if (is_emulator || text_starts_with(domain, "127.0.0.1") ||
        text_starts_with(domain, "localhost"))
        return arena_printf(&address->arena, "%s://%s/%s", protocol, domain, name);
    return arena_printf(&address->arena, "%s://%s%s%s", protocol, is_cdn ? "" : name,
                        is_cdn ? "" : ".", domain);
}

bool azure_account_parse(const char *location, const StoreOptions *options, AzureAccount *out,
                         Error *err)
{
    Slice owner = variable_bare("AZURE_STORAGE_ACCOUNT");
    Slice key = variable_bare("AZURE_STORAGE_KEY");
    Slice sas = variable_bare("AZURE_STORAGE_SAS_TOKEN");
    Slice connection = variable_bare("AZURE_STORAGE_CONNECTION_STRING");
    Address *address = &out->address;
    bool ok = true, by_connection_string = false;

    *out = (AzureAccount){.login = LOGIN_ENTRA};
    if (!address_parse(location, &form, address, err))
        return false;
    if (!connection.size)
        connection = variable_bare("AZURE_STORAGEBLOB_CONNECTIONSTRING");
    const char *name = setting(address, "storage_account", "AZURE_STORAGE_ACCOUNT",
                               connection_member(connection, "AccountName"));

    /* The URL may name another host for the key's account, such as its read-only secondary. */
    if (key.size && (owner.size || (!sas.size && !connection.size))) {
        ok = use_key(out, owner.size ? owner : slice_of(name), key, "AZURE_STORAGE_KEY", err);
    } else if (sas.size) {
        ok = use_sas(out, sas, "AZURE_STORAGE_SAS_TOKEN", err);
    } else if (connection.size) {
        ok = use_connection_string(out, connection, err);
        by_connection_string = true;
    }
    if (!ok)
        return false;
    if (options->anonymous)
        out->login = LOGIN_ANONYMOUS;
    else if (options->token_command && *options->token_command)
        out->login = LOGIN_ENTRA;

    const char *endpoint = options->endpoint;
    if (!endpoint || !*endpoint)
        endpoint = by_connection_string
                       ? endpoint_in_connection_string(connection, &address->arena, err)
                       : endpoint_in_settings(address, name, connection, err);
    out->endpoint = endpoint ? endpoint_parse(endpoint, "https", err) : NULL;
    return out->endpoint != NULL;
}

void azure_account_free(AzureAccount *account)
{
    address_free(&account->address);
    buffer_wipe(&account->secret);
    free(account->endpoint);
}

/* Empty if there is no such line. */
static Slice header_value(Slice headers, const char *name)
{
    while (headers.size) {
        Slice line = scan_until(&headers, '\n');
        if (slice_is_caseless(scan_until(&line, ':'), name))
            return scan_trim(line);
    }
    return slice_of("");
}

void azure_account_sign(const HttpCall *call, Buffer *headers)
{
    static const char *const signed_headers[] = {"Content-Encoding",
                                                 "Content-Language",
                                                 "Content-Length",
                                                 "Content-MD5",
                                                 "Content-Type",
                                                 "Date",
                                                 "If-Modified-Since",
                                                 "If-Match",
                                                 "If-None-Match",
                                                 "If-Unmodified-Since",
                                                 "Range",
                                                 NULL};
    const AzureAccount *account = call->signer;
    const char *authority = url_after_scheme(call->url);
    Slice query = slice_of(authority + strcspn(authority, "/"));
    Slice path = scan_until(&query, '?');
    Buffer text = {0};
    Digest mac;

    assert(account->login == LOGIN_SHARED_KEY);
    buffer_printf(&text, "%s\n", call->method ? call->method : "GET");
    for (const char *const *name = signed_headers; *name; name++) {
        Slice value = header_value(buffer_slice(headers), *name);
        buffer_printf(&text, "%.*s\n", (int)value.size, value.data);
    }
    for (Slice rest = buffer_slice(headers); rest.size;) {
        Slice line = scan_until(&rest, '\n');
        if (!scan_skip(&line, "x-ms-"))
            continue;
        Slice name = scan_until(&line, ':'), value = scan_trim(line);
        buffer_printf(&text, "x-ms-%.*s:%.*s\n", (int)name.size, name.data, (int)value.size,
                      value.data);
    }
    buffer_printf(&text, "/%s%.*s", account->name, (int)path.size, path.data);
    while (query.size) {
        Slice value = scan_until(&query, '&'), name = scan_until(&value, '=');
        buffer_printf(&text, "\n%.*s:", (int)name.size, name.data);
        url_decode(value, &text);
    }
    HMAC(EVP_sha256(), account->secret.data, (int)account->secret.size,
         (const unsigned char *)text.data, text.size, mac.bytes, NULL);
    buffer_printf(headers, "Authorization: SharedKey %s:", account->name);
    text_base64_encode((Slice){(const char *)mac.bytes, sizeof mac.bytes}, headers);
    buffer_putc(headers, '\n');
    buffer_free(&text);
}
