/* A VFS under which temporary files (the scratch database, savepoint journals and sort runs) are
 * encrypted, each with AES-XTS under a random key that is never stored. SQLite unlinks them as it
 * opens them. Every other file is the default VFS's own. */
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/mem.h"
#include "replay/target/sqlite/driver.h"

/* A database is read a page at a time. A savepoint's journal is written from start to end, in
 * records that do not line up with pages, so larger blocks spare it most of its system calls. */
enum { PAGE_BLOCK_SIZE = 4096, JOURNAL_BLOCK_SIZE = 64 * 1024 };

typedef struct {
    sqlite3_file file;
    EVP_CIPHER_CTX *sealer, *opener;
    sqlite3_int64 size;   /* as SQLite sees it */
    sqlite3_int64 stored; /* how many blocks are on disk, with no hole among them */
    sqlite3_int64 held;   /* which block is in plain, or -1 */
    bool dirty;
    bool is_journal;
    int block_size;
    unsigned char *plain, *sealed; /* a block each, in one allocation */
    sqlite3_file inner[];          /* the default VFS's file */
} Vault;

static sqlite3_vfs *system_vfs;
static sqlite3_vfs vault_vfs;

static bool transform(const Vault *vault, EVP_CIPHER_CTX *cipher, sqlite3_int64 block,
                      const unsigned char *in, unsigned char *out)
{
    unsigned char tweak[16] = {0};
    int size;

    memcpy(tweak, &block, sizeof block);
    return EVP_CipherInit_ex(cipher, NULL, NULL, NULL, tweak, -1) &&
           EVP_CipherUpdate(cipher, out, &size, in, vault->block_size);
}

static int store(Vault *vault, sqlite3_int64 block, const unsigned char *plain)
{
    if (!transform(vault, vault->sealer, block, plain, vault->sealed))
        return SQLITE_IOERR_WRITE;
    int code = vault->inner->pMethods->xWrite(vault->inner, vault->sealed, vault->block_size,
                                              block * vault->block_size);
    if (code == SQLITE_OK && block == vault->stored)
        vault->stored++;
    return code;
}

static int flush(Vault *vault)
{
    static const unsigned char zeros[JOURNAL_BLOCK_SIZE];
    int code = SQLITE_OK;

    while (code == SQLITE_OK && vault->stored < vault->held)
        code = store(vault, vault->stored, zeros);
    if (code == SQLITE_OK)
        code = store(vault, vault->held, vault->plain);
    vault->dirty = code != SQLITE_OK;
    return code;
}

/* Brings a block into plain. Its content is not needed if all of it is about to be replaced. */
static int hold(Vault *vault, sqlite3_int64 block, bool needed)
{
    if (vault->held == block)
        return SQLITE_OK;
    int code = vault->dirty ? flush(vault) : SQLITE_OK;
    if (code != SQLITE_OK)
        return code;
    if (needed && block < vault->stored) {
        code = vault->inner->pMethods->xRead(vault->inner, vault->plain, vault->block_size,
                                             block * vault->block_size);
        if (code != SQLITE_OK ||
            !transform(vault, vault->opener, block, vault->plain, vault->plain))
            code = SQLITE_IOERR_READ;
    } else if (needed) {
        memset(vault->plain, 0, (size_t)vault->block_size);
    }
    vault->held = code == SQLITE_OK ? block : -1;
    return code;
}

/* How much of what is left lies in the block at offset. */
static size_t part_size(const Vault *vault, sqlite3_int64 offset, sqlite3_int64 end)
{
    sqlite3_int64 room = vault->block_size - offset % vault->block_size;

    return (size_t)(end - offset < room ? end - offset : room);
}

static int vault_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset)
{
    Vault *vault = (Vault *)file;
    bool is_short = offset + size > vault->size;
    sqlite3_int64 end = is_short ? vault->size : offset + size;

    if (is_short)
        memset(out, 0, (size_t)size);
    for (sqlite3_int64 at = offset; at < end; at += (sqlite3_int64)part_size(vault, at, end)) {
        int code = hold(vault, at / vault->block_size, true);

        if (code != SQLITE_OK)
            return code;
        memcpy((char *)out + (at - offset), vault->plain + at % vault->block_size,
               part_size(vault, at, end));
    }
    return is_short ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int vault_write(sqlite3_file *file, const void *in, int size, sqlite3_int64 offset)
{
    Vault *vault = (Vault *)file;
    sqlite3_int64 end = offset + size;

    for (sqlite3_int64 at = offset; at < end; at += (sqlite3_int64)part_size(vault, at, end)) {
        /* SQLite only ever appends to that journal, over what an earlier savepoint left behind. */
        bool replaces_block = vault->is_journal
                                  ? at % vault->block_size == 0
                                  : part_size(vault, at, end) == (size_t)vault->block_size;
        int code = hold(vault, at / vault->block_size, !replaces_block);

        if (code != SQLITE_OK)
            return code;
        memcpy(vault->plain + at % vault->block_size, (const char *)in + (at - offset),
               part_size(vault, at, end));
        vault->dirty = true;
    }
    if (end > vault->size)
        vault->size = end;
    return SQLITE_OK;
}

static int vault_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    Vault *vault = (Vault *)file;
    sqlite3_int64 blocks = (size + vault->block_size - 1) / vault->block_size;

    vault->size = size;
    if (vault->held >= blocks) {
        vault->held = -1;
        vault->dirty = false;
    }
    if (vault->stored <= blocks)
        return SQLITE_OK;
    vault->stored = blocks;
    return vault->inner->pMethods->xTruncate(vault->inner, blocks * vault->block_size);
}

static int vault_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = ((Vault *)file)->size;
    return SQLITE_OK;
}

static int vault_close(sqlite3_file *file)
{
    Vault *vault = (Vault *)file;

    EVP_CIPHER_CTX_free(vault->sealer);
    EVP_CIPHER_CTX_free(vault->opener);
    free(vault->plain);
    return vault->inner->pMethods ? vault->inner->pMethods->xClose(vault->inner) : SQLITE_OK;
}

/* Nobody else can open the file, and it does not outlive the process: no syncs and no locks. */
static int do_nothing(sqlite3_file *file, int argument)
{
    (void)file;
    (void)argument;
    return SQLITE_OK;
}

static int vault_is_reserved(sqlite3_file *file, int *out)
{
    *out = 0;
    return do_nothing(file, 0);
}

static int vault_control(sqlite3_file *file, int operation, void *argument)
{
    (void)file;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int vault_sector_size(sqlite3_file *file)
{
    (void)file;
    return PAGE_BLOCK_SIZE;
}

static int vault_characteristics(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = vault_close,
    .xRead = vault_read,
    .xWrite = vault_write,
    .xTruncate = vault_truncate,
    .xSync = do_nothing,
    .xFileSize = vault_size,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = vault_is_reserved,
    .xFileControl = vault_control,
    .xSectorSize = vault_sector_size,
    .xDeviceCharacteristics = vault_characteristics,
};

static bool make_key(Vault *vault)
{
    unsigned char key[32];

    vault->sealer = EVP_CIPHER_CTX_new();
    vault->opener = EVP_CIPHER_CTX_new();
    bool ok = vault->sealer && vault->opener && RAND_bytes(key, sizeof key) == 1 &&
              EVP_EncryptInit_ex(vault->sealer, EVP_aes_128_xts(), NULL, key, NULL) &&
              EVP_DecryptInit_ex(vault->opener, EVP_aes_128_xts(), NULL, key, NULL);
    OPENSSL_cleanse(key, sizeof key);
    return ok;
}

static int vault_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                      int *out_flags)
{
    Vault *vault = (Vault *)file;

    if (!(flags & SQLITE_OPEN_DELETEONCLOSE))
        return system_vfs->xOpen(system_vfs, name, file, flags, out_flags);
    memset(file, 0, (size_t)vfs->szOsFile);
    vault->held = -1;
    vault->is_journal = flags & SQLITE_OPEN_SUBJOURNAL;
    vault->block_size = vault->is_journal ? JOURNAL_BLOCK_SIZE : PAGE_BLOCK_SIZE;
    vault->plain = mem_alloc(2, (size_t)vault->block_size);
    vault->sealed = vault->plain + vault->block_size;
    int code = make_key(vault) ? system_vfs->xOpen(system_vfs, name, vault->inner, flags, out_flags)
                               : SQLITE_CANTOPEN;
    if (code == SQLITE_OK)
        file->pMethods = &methods;
    else
        vault_close(file);
    return code;
}

static void register_vault(void)
{
    system_vfs = sqlite3_vfs_find(NULL);
    vault_vfs = *system_vfs;
    vault_vfs.zName = "tailrace";
    vault_vfs.szOsFile = (int)sizeof(Vault) + system_vfs->szOsFile;
    vault_vfs.xOpen = vault_open;
    sqlite3_vfs_register(&vault_vfs, 0);
}

const char *sqlite_encrypting_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, register_vault);
    return vault_vfs.zName;
}
