/* replay/target/mysql/url.h: mysql://user:password@host:port/database?option=value. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* A part that the URL leaves out is NULL. */
typedef struct {
    const char *user, *password, *host, *socket, *database;
    unsigned port;
    enum { TLS_PREFERRED, TLS_DISABLED, TLS_REQUIRED, TLS_VERIFIED } tls;
    const char *tls_ca, *tls_cert, *tls_key;
    const char *shown; /* the URL without its password and options */
} MydbUrl;

/* An error repeats no part of text, where a badly escaped password may be anywhere. */
bool mydb_parse_url(const char *text, Arena *arena, MydbUrl *out, Error *err);
