/* tests/support/unit.h: cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/mem.h"

/* cmocka's failures do not return, but do not say so; the abort tells the static analyser. */
#define stop_test(...) \
    (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())
#define require(condition) ((condition) ? (void)0 : stop_test("%s", #condition))
/* For a call that takes the Error err. */
#define require_ok(call, err) ((call) ? (void)0 : stop_test("%s: %s", #call, (err).message))
#define assert_contains(text, part) \
    (strstr((text), (part)) ? (void)0 : stop_test("\"%s\" is not in: %s", (part), (text)))

/* Fills tests[] from an array of structs that have a name, each run by function. */
#define TABLE_TESTS(tests, cases, function)                    \
    for (size_t i_ = 0; i_ < ARRAY_LEN(cases); i_++)           \
        (tests)[i_] = (struct CMUnitTest)                      \
        {                                                      \
            .name = (cases)[i_].name, .test_func = (function), \
            .initial_state = (void *)&(cases)[i_]              \
        }

/* Runs function on each of such an array, as a group of its own, and gives how many failed. */
#define RUN_TABLE(cases, function) RUN_TABLE_WITH(cases, function, NULL, NULL)
#define RUN_TABLE_WITH(cases, function, set_up, tear_down)      \
    unit_run_table((UnitTable){.group = #function,              \
                               .rows = (cases),                 \
                               .first_name = &(cases)[0].name,  \
                               .count = ARRAY_LEN(cases),       \
                               .row_size = sizeof(cases)[0]},   \
                   (struct CMUnitTest){.test_func = (function), \
                                       .setup_func = (set_up),  \
                                       .teardown_func = (tear_down)})

typedef struct {
    const char *group;
    const void *rows;
    const char *const *first_name;
    size_t count, row_size;
} UnitTable;

int unit_run_table(UnitTable table, struct CMUnitTest each);
