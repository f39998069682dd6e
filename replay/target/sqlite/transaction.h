/* replay/target/sqlite/transaction.h: transactions, and work that is undone as a whole. */
#pragma once

#include "replay/target/sqlite/driver.h"

bool sqlite_begin(Target *target, TxMode mode, Error *err);
bool sqlite_commit(Target *target, Error *err);
void sqlite_rollback(Target *target);
bool sqlite_savepoint(Target *target, Error *err);
bool sqlite_rollback_to_savepoint(Target *target, Error *err);

typedef enum { UNDO_OWN_TRANSACTION, UNDO_BY_RESTART, UNDO_BY_SAVEPOINT } Undo;

/* Brackets work that is undone as a whole, inside a transaction or in one of its own. leave keeps
 * the work if ok and there is no fault. It returns false if ok is false or it fails itself. */
bool sqlite_enter(Sqlite *lite, Undo *undo, Error *err);
bool sqlite_leave(Sqlite *lite, Undo undo, bool ok, const Fault *fault, Error *err);
