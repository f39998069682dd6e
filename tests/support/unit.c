#include "tests/support/unit.h"

int unit_run_table(UnitTable table, struct CMUnitTest each)
{
    struct CMUnitTest *tests = mem_alloc(table.count, sizeof *tests);

    for (size_t i = 0; i < table.count; i++) {
        size_t offset = i * table.row_size;
        tests[i] = each;
        tests[i].name = *(const char *const *)((const char *)table.first_name + offset);
        tests[i].initial_state = (char *)table.rows + offset;
    }
    int failures = _cmocka_run_group_tests(table.group, tests, table.count, NULL, NULL);
    free(tests);
    return failures;
}
