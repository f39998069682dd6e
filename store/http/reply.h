/* store/http/reply.h: an HTTP answer, and what its headers mean (RFC 9110 and 9111). */
#pragma once

#include "store/store.h"

/* A header that is absent, or too long to be right, is empty. */
typedef struct {
    long status; /* 0 if none came */
    Buffer body;
    char content_length[24];
    char content_range[80];
    char content_encoding[24];
    char etag[128];
    char last_modified[40];
    char date[40];
    char age[24];
    char expires[40];
    char cache_control[256];
    char retry_after[40];
    char bucket_region[40]; /* S3's */
    char error_code[64];    /* Azure's */
} HttpReply;

/* Takes one line as it came. A status line starts the reply anew. */
void http_reply_add_line(HttpReply *reply, Slice line);
void http_reply_free(HttpReply *reply);
/* Some servers repeat a secret that they refuse. This blanks it in the body of such an answer, so
 * that no message can quote it. secret may be NULL or empty. */
void http_reply_forget_secret(HttpReply *reply, const char *secret);

/* The size that Content-Length announces, or 0. */
uint64_t http_reply_length(const HttpReply *reply);
/* Where a partial answer starts, and the size of the whole object. False if it does not say. */
bool http_reply_range(const HttpReply *reply, uint64_t *first_byte, uint64_t *whole_bytes);
/* Unix milliseconds, or -1. */
int64_t http_date_ms(const char *text);

/* In these two, now_ms is Unix time. It is used only if the reply has no Date, so a wrong local
 * clock changes nothing. */
int64_t http_reply_fresh_ms(const HttpReply *reply, int64_t now_ms);
int64_t http_reply_retry_after_ms(const HttpReply *reply, int64_t now_ms);

/* Empty unless the reply has something that stands for its bytes. */
Validator http_reply_validator(const HttpReply *reply, int64_t monotonic_ms);
