/* tools/cli/signals.h: turns signals into requests that the rest of the program heeds. */
#pragma once

/* SIGTERM and SIGINT request a stop. Should some library call outlast the request, the process
 * ends with stop_exit_code before a second has passed, which a target survives as it does a kill.
 * SIGUSR1 writes to signals_wake_fd, and SIGPIPE and SIGXFSZ are ignored, so that
 * a closed pipe or a file-size limit fails the write, which can then be reported. */
void signals_install(int stop_exit_code);
/* An eventfd. */
int signals_wake_fd(void);
