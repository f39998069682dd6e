/* replay/target/mysql/mysql.h: MySQL or MariaDB as a target. */
#pragma once

#include "replay/target/target.h"

/* url is mysql:// or mariadb://, as docs/targets.md describes it. Does not connect. */
Target *mysql_target_open(const char *url, Error *err);
