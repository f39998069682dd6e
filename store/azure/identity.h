/* store/azure/identity.h: tokens from Microsoft Entra. It tries a client secret, a workload
 * identity and a managed identity, in that order, under the variables of Azure's own libraries. */
#pragma once

#include "store/auth/bearer.h"

#define HINT_AZURE_LOGIN                                                                        \
    "set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, attach a managed identity, " \
    "or give --token-command"

/* resource is like "https://storage.azure.com". command may be NULL. Borrows all three. */
TokenRequest azure_token_request(const char *resource, const char *command, Clock *clock);
