/* Decodes a plain chain's change chunks from memory, with the scanner and with jansson, and prints
 * each one's processor time as JSON. Every pass checks the hashes and decompresses. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <jansson.h>

#include "base/log.h"
#include "chain/cache.h"
#include "chain/chunk/lines.h"
#include "chain/chunk/scanner.h"

typedef struct {
    const ChunkRef *ref;
    Buffer stored;
} Chunk;

typedef struct {
    Chunk *chunks;
    size_t count;
    Lines *lines;
    Scanner *scanner;
    size_t line_count;
} Corpus;

typedef bool (*Decoder)(Corpus *corpus, Slice line, Error *err);

static bool only_split(Corpus *corpus, Slice line, Error *err)
{
    (void)line, (void)err;
    corpus->line_count++;
    return true;
}

static bool with_scanner(Corpus *corpus, Slice line, Error *err)
{
    return scanner_change(corpus->scanner, line, err) != NULL;
}

static bool with_jansson(Corpus *corpus, Slice line, Error *err)
{
    json_error_t problem;
    json_t *json = json_loadb(line.data, line.size, JSON_ALLOW_NUL, &problem);
    bool ok = json || FAIL(err, ERROR_DAMAGED, NULL, "%s", problem.text);

    (void)corpus;
    json_decref(json);
    return ok;
}

static bool decode_chunk(Corpus *corpus, const Chunk *chunk, Decoder decode, Error *err)
{
    Digest digest = digest_of(buffer_slice(&chunk->stored));
    Slice line;

    if (!digest_equal(&digest, &chunk->ref->sha256))
        return FAIL(err, ERROR_DAMAGED, NULL, "checksum mismatch");
    lines_start(corpus->lines, chunk->ref->codec, buffer_slice(&chunk->stored));
    for (bool is_header = true; lines_next(corpus->lines, &line, err); is_header = false) {
        if (!line.data)
            return true;
        if (!is_header && !decode(corpus, line, err))
            break;
    }
    return false;
}

static bool time_pass(Corpus *corpus, Decoder decode, double *seconds, Error *err)
{
    clock_t start = clock();

    for (size_t i = 0; i < corpus->count; i++)
        if (!decode_chunk(corpus, &corpus->chunks[i], decode, err))
            return WRAP(err, "chunk %s", corpus->chunks[i].ref->key);
    *seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    return true;
}

static bool load(Corpus *corpus, Store *store, ChainCache *cache, Error *err)
{
    const Chain *chain = chain_cache_load(cache, &(Anchor){.kind = FROM_START}, err);

    for (size_t i = 0; chain && i < chain->link_count; i++) {
        const Link *link = chain->links[i];
        for (size_t c = 0; !link->is_full && c < link->chunk_count; c++) {
            Request request = {.key = link->chunks[c].key, .limit_bytes = 256 * MIB};
            Object object = {0};
            if (!store_get(store, &request, &object, err))
                return false;
            ARRAY_PUSH(corpus->chunks, corpus->count, (Chunk){&link->chunks[c], object.body});
        }
    }
    return chain != NULL;
}

int main(int argc, char **argv)
{
    double split = 0, scanner = 0, jansson = 0;
    Error err = {0};

    if (argc != 2) {
        fputs("usage: decode STORE\n", stderr);
        return 2;
    }
    Corpus corpus = {.lines = lines_new(), .scanner = scanner_new()};
    Store *store = store_open(argv[1], &(StoreOptions){0}, &err);
    ChainCache *cache = store ? chain_cache_new(store, NULL) : NULL;

    if (cache && load(&corpus, store, cache, &err) &&
        time_pass(&corpus, only_split, &split, &err) &&
        time_pass(&corpus, with_scanner, &scanner, &err) &&
        time_pass(&corpus, with_jansson, &jansson, &err))
        printf("{\"lines\": %zu, \"split\": %f, \"scanner\": %f, \"jansson\": %f}\n",
               corpus.line_count, split, scanner, jansson);
    else
        log_failure(LOG_ERROR, &err, NULL);

    for (size_t i = 0; i < corpus.count; i++)
        buffer_free(&corpus.chunks[i].stored);
    free(corpus.chunks);
    lines_free(corpus.lines);
    scanner_free(corpus.scanner);
    chain_cache_free(cache);
    store_close(store);
    return error_exit_code(err.kind);
}
