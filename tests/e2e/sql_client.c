#include "tests/e2e/sql_client.h"

#include <stdio.h>

#include "base/text.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static const char *script_path;

const char *sql_client(const char *url)
{
    char user[64], host[64], port[8], database[64];

    if (text_starts_with(url, "postgres"))
        return env_text("psql -X -q -v ON_ERROR_STOP=1 '%s'", url);
    if (!text_starts_with(url, "mysql://"))
        return env_text("sqlite3 -bail -cmd 'PRAGMA foreign_keys = ON' '%s'", url);
    require(sscanf(url, "mysql://%63[^@]@%63[^:]:%7[0-9]/%63[^?]", user, host, port, database) ==
            4);
    char *password = user + strcspn(user, ":");
    if (*password)
        *password++ = '\0';
    return env_text("MYSQL_PWD='%s' mariadb --no-defaults -u %s -h %s -P %s %s", password, user,
                    host, port, database);
}

const char *sql_client_run(const char *url, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    const char *arguments = env_vtext(fmt, args);
    va_end(args);
    if (!script_path)
        script_path = env_text("%s/script.sql", env_temp_dir());
    const char *log = tailrace(0, "%s >%s", arguments, script_path);
    shell("%s <%s || { echo \"from: tailrace %s\"; head -c 6000 %s; false; }", sql_client(url),
          script_path, strchr(arguments, '"') ? "..." : arguments, script_path);
    return log;
}

const char *sql_client_script(void)
{
    return shell("cat %s", script_path);
}
