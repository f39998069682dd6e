#include "store/azure/identity.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/variable.h"
#include "store/address.h"
#include "store/url.h"

/* AZURE_TOKEN_CREDENTIALS may name the one kind to try, or all of these as "prod". */
static bool may_try(const char *kind)
{
    const char *chosen = variable_value("AZURE_TOKEN_CREDENTIALS");

    return !chosen || strcasecmp(chosen, "prod") == 0 || strcasecmp(chosen, kind) == 0;
}

/* An id or a secret, which the caller frees; NULL if it is not set. */
static char *read_setting(const char *variable)
{
    Slice value = variable_bare(variable);

    return value.size ? mem_strndup(value.data, value.size) : NULL;
}

/* The application proves itself with the form's field of that name. */
static bool from_entra(const TokenRequest *request, Buffer *form, const char *field,
                       const char *secret, Credential *out, Error *err)
{
    char *tenant = read_setting("AZURE_TENANT_ID"), *client = read_setting("AZURE_CLIENT_ID");
    char *given = read_setting("AZURE_AUTHORITY_HOST"), *authority = NULL, *url = NULL;
    bool ok = false;

    if (!tenant || !client || !url_is_word(tenant)) {
        error_set(err, ERROR_USAGE, "set both, to the ids of the directory and the application",
                  "AZURE_TENANT_ID or AZURE_CLIENT_ID is not set, or is not an id");
        goto done;
    }
    authority = endpoint_parse(given ? given : "login.microsoftonline.com", "https", err);
    if (!authority) {
        error_wrap(err, "AZURE_AUTHORITY_HOST");
        goto done;
    }
    url = mem_printf("%s/%s/oauth2/v2.0/token", authority, tenant);
    url_add_parameter(form, "grant_type", "client_credentials");
    url_add_parameter(form, "client_id", client);
    url_add_parameter(form, "scope", request->resource);
    url_encode("/.default", form);
    url_add_parameter(form, field, secret);
    ok = token_from_form(request, url, buffer_slice(form), secret,
                         "check AZURE_TENANT_ID, AZURE_CLIENT_ID, and that the application's "
                         "secret or federated credential is still valid",
                         out, err);
done:
    free(url);
    free(authority);
    free(given);
    free(client);
    free(tenant);
    return ok;
}

static bool from_managed_identity(const TokenRequest *request, Credential *out, Error *err)
{
    const char *endpoint = variable_value("IDENTITY_ENDPOINT");
    const char *password = variable_value("IDENTITY_HEADER");
    const char *host = variable_value("AZURE_POD_IDENTITY_AUTHORITY_HOST");
    bool is_app = endpoint && password; /* App Service or Container Apps */
    Buffer url = {0}, header = {0};

    if (is_app) {
        buffer_printf(&url, "%s?api-version=2019-08-01", endpoint);
        buffer_printf(&header, "X-IDENTITY-HEADER: %s\n", password);
    } else {
        char *base = endpoint_parse(host ? host : "169.254.169.254", "http", err);
        if (!base)
            return WRAP(err, "AZURE_POD_IDENTITY_AUTHORITY_HOST");
        buffer_printf(&url, "%s/metadata/identity/oauth2/token?api-version=2018-02-01", base);
        buffer_puts(&header, "Metadata: true\n");
        free(base);
    }
    url_add_parameter(&url, "resource", request->resource);
    char *client = read_setting("AZURE_CLIENT_ID"); /* of a user-assigned identity */
    url_add_parameter(&url, "client_id", client);
    free(client);
    bool ok = token_from_metadata(request, url.data, header.data, is_app, out, err);
    buffer_wipe(&header);
    buffer_free(&url);
    return ok;
}

static bool search(const TokenRequest *request, Credential *out, Error *err)
{
    char *secret = read_setting("AZURE_CLIENT_SECRET");
    const char *token_file = variable_value("AZURE_FEDERATED_TOKEN_FILE");
    Buffer form = {0}, assertion = {0};
    bool ok = true;

    if (secret && may_try("EnvironmentCredential")) {
        ok = from_entra(request, &form, "client_secret", secret, out, err) ||
             WRAP(err, "AZURE_CLIENT_SECRET");
    } else if (variable_value("AZURE_CLIENT_CERTIFICATE_PATH") &&
               may_try("EnvironmentCredential")) {
        ok = FAIL(err, ERROR_USAGE, "give --token-command, with a program that uses it",
                  "tailrace cannot itself use AZURE_CLIENT_CERTIFICATE_PATH");
    } else if (token_file && may_try("WorkloadIdentityCredential")) {
        url_add_parameter(&form, "client_assertion_type",
                          "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
        /* Read each time: the cluster replaces the file before its token expires. */
        ok = (credential_read_file(token_file, &assertion, err) &&
              from_entra(request, &form, "client_assertion", buffer_text(&assertion), out, err)) ||
             WRAP(err, "the workload identity");
    } else if (may_try("ManagedIdentityCredential")) {
        ok = from_managed_identity(request, out, err);
    }
    buffer_wipe(&assertion);
    buffer_wipe(&form);
    free(secret);
    return ok;
}

TokenRequest azure_token_request(const char *resource, const char *command, Clock *clock)
{
    return (TokenRequest){.cloud = "Azure",
                          .resource = resource,
                          .command = command,
                          .search = search,
                          .clock = clock};
}
