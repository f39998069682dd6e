/* replay/target/expr/decimal.h: exact arithmetic on decimals as cells spell them, with
 * PostgreSQL's rules for scale, NaN and the infinities. Results are appended to out. */
#pragma once

#include "base/buffer.h"

bool decimal_is_valid(const char *text);
/* op is + - * / or %. A quotient is rounded to scale places, or to as many as PostgreSQL gives if
 * that is -1. False for a division by zero. */
bool decimal_arithmetic(char op, const char *a, const char *b, int scale, Buffer *out);
/* Half away from zero. scale may be negative. */
void decimal_round(const char *a, int scale, Buffer *out);
/* Below, at or above 0. NaN is above every other value. */
int decimal_compare(const char *a, const char *b);

/* op is + - * or /. */
double decimal_real_arithmetic(char op, double a, double b);
/* How a cell spells NaN or an infinity; NULL for any other value. */
const char *decimal_special_name(double value);
