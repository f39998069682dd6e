/* store/azure/account.h: where a container is and what opens it, from its azblob:// URL, the flags
 * and the AZURE_STORAGE_* variables, as sluice reads them. */
#pragma once

#include "store/address.h"
#include "store/http/client.h"

typedef enum {
    LOGIN_ANONYMOUS,
    LOGIN_SHARED_KEY,
    LOGIN_SAS,
    LOGIN_ENTRA, /* or anonymous, if no identity is found */
} AzureLogin;

typedef struct {
    Address address;
    char *endpoint; /* of the account's blob service */
    AzureLogin login;
    const char *name; /* of the account, for a shared key */
    Buffer secret;    /* the shared key's bytes, or the SAS as a query */
} AzureAccount;

/* Free out either way. */
bool azure_account_parse(const char *location, const StoreOptions *options, AzureAccount *out,
                         Error *err);
void azure_account_free(AzureAccount *account);

/* An HttpCall's sign, for a shared key. The signer is an AzureAccount. The call's x-ms-* headers
 * must be in lower case, and they and its parameters in the order of their names. */
void azure_account_sign(const HttpCall *call, Buffer *headers);
