/* tools/cli/commands/help/manual.h: prints the man page and the shell completions. */
#pragma once

/* Sentences that the help and the man page share. */
extern const char manual_store_forms[];
extern const char manual_target_forms[];
extern const char manual_variables[];

void manual_print_page(void);
void manual_print_bash(void);
void manual_print_zsh(void);
