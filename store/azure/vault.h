/* store/azure/vault.h: Azure Key Vault's unwrapkey call. Only the vault that the user named is ever
 * called, whatever a chain says. Safe from several threads. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Vault Vault;

/* id is https://VAULT, and may go on to /keys/NAME and /VERSION. algorithm and token_command may be
 * NULL. Sends no request. */
Vault *vault_open(const char *id, const char *algorithm, const char *token_command, Error *err);
void vault_close(Vault *vault); /* accepts NULL */

/* One attempt. recorded_id is the chain's key, which supplies the name and version that the user
 * left out. Fills reply with the vault's JSON, which the caller wipes. A wrapped key that does not
 * fit is ERROR_UNTRUSTED. */
bool vault_unwrap(Vault *vault, const char *recorded_id, Slice wrapped, Buffer *reply, Error *err);
