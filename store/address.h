/* store/address.h: a bucket's URL, scheme://bucket/prefix?name=value, as sluice reads it for S3,
 * GCS and Azure alike; and the endpoint of the service that holds the bucket. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *scheme;
    const char *noun;              /* "bucket" or "container" */
    const char *const *parameters; /* those that it takes beside "prefix", up to a NULL */
    const char *parameter_hint;
    const char *login_hint; /* for a URL with a host or a key in it */
} AddressForm;

typedef struct {
    const AddressForm *form;
    const char *display; /* scheme://bucket/prefix */
    const char *name;
    const char *prefix; /* goes before every key; may be empty */
    const char *query;
    Arena arena;
} Address;

/* Borrows form. Free out either way. */
bool address_parse(const char *location, const AddressForm *form, Address *out, Error *err);
void address_free(Address *address);
/* NULL if it is absent or empty. */
const char *address_parameter(Address *address, const char *name);
/* Leaves out as it is if the parameter is absent. */
bool address_switch(Address *address, const char *name, bool *out, Error *err);
/* A bucket that never answered was mistyped; one that did may come back. Always false. */
bool address_fail_missing(const Address *address, bool has_answered, const char *hint, Error *err);

/* Checks an endpoint as people type it, and gives it with a scheme and with no slash at its end.
 * The caller frees it. */
char *endpoint_parse(const char *text, const char *default_scheme, Error *err);
/* Whether a token may be sent there: by HTTPS, or to this machine. */
bool endpoint_is_private(const char *url);
