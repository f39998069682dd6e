#include "tools/synth/writer/chunk.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/digest.h"
#include "base/mem.h"
#include "tools/synth/misuse.h"

#define CHUNK_LIMIT_BYTES (64 * MIB)
#define ROOM_BYTES 65536             /* made ready for each step of a codec */
#define GZIP_WINDOW (MAX_WBITS + 16) /* the 16 asks zlib for a gzip header */

static void zstd_encode(Slice text, Buffer *out)
{
    size_t bound = ZSTD_compressBound(text.size);
    ZSTD_CCtx *context = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    /* sluice streams its chunks, so their frames do not give the size. */
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
    size_t size = ZSTD_compress2(context, buffer_reserve(out, bound), bound, text.data, text.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        synth_misuse("zstd: %s", ZSTD_getErrorName(size));
    buffer_advance(out, size);
}

static void zstd_decode(Slice stored, Buffer *out)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {stored.data, stored.size, 0};

    for (size_t left = 1; left > 0;) {
        ZSTD_outBuffer room = {buffer_reserve(out, ROOM_BYTES), ROOM_BYTES, 0};
        left = ZSTD_decompressStream(context, &room, &in);
        if (ZSTD_isError(left))
            synth_misuse("zstd: %s", ZSTD_getErrorName(left));
        buffer_advance(out, room.pos);
    }
    ZSTD_freeDCtx(context);
}

/* step is deflate or inflate. */
static void gzip_run(z_stream *stream, int (*step)(z_stream *, int), Slice in, Buffer *out)
{
    stream->next_in = (const Bytef *)in.data;
    stream->avail_in = (uInt)in.size;
    for (int status = Z_OK; status != Z_STREAM_END;) {
        stream->next_out = (Bytef *)buffer_reserve(out, ROOM_BYTES);
        stream->avail_out = ROOM_BYTES;
        status = step(stream, Z_FINISH);
        if (status < 0 && status != Z_BUF_ERROR)
            synth_misuse("zlib: status %d", status);
        buffer_advance(out, ROOM_BYTES - stream->avail_out);
    }
}

static void encode(SynthCodec codec, Slice text, Buffer *out)
{
    z_stream stream = {0};

    if (codec == SYNTH_ZSTD) {
        zstd_encode(text, out);
    } else if (codec == SYNTH_GZIP) {
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
        gzip_run(&stream, deflate, text, out);
        deflateEnd(&stream);
    } else {
        buffer_append(out, text.data, text.size);
    }
}

void chunk_lines(SynthCodec codec, const Chunk *chunk, Buffer *out)
{
    Buffer text = {0};
    z_stream stream = {0};

    if (codec == SYNTH_ZSTD) {
        zstd_decode(buffer_slice(&chunk->stored), &text);
    } else if (codec == SYNTH_GZIP) {
        inflateInit2(&stream, GZIP_WINDOW);
        gzip_run(&stream, inflate, buffer_slice(&chunk->stored), &text);
        inflateEnd(&stream);
    } else {
        buffer_append(&text, chunk->stored.data, chunk->stored.size);
    }
    size_t header_size = strcspn(buffer_text(&text), "\n") + 1;
    buffer_append(out, text.data + header_size, text.size - header_size);
    buffer_free(&text);
}

void chunker_cut(Chunker *chunker)
{
    Chunk chunk = {.lines = chunker->lines};
    Buffer roomy = {0};

    if (chunker->lines == 0)
        buffer_puts(&chunker->text, chunker->header);
    encode(chunker->codec, buffer_slice(&chunker->text), &roomy);
    /* The copy has no spare room, which matters when thousands of chunks are kept. */
    buffer_append(&chunk.stored, roomy.data, roomy.size);
    buffer_free(&roomy);
    chunk.sha256 = digest_text(buffer_slice(&chunk.stored));
    ARRAY_PUSH(chunker->done.items, chunker->done.count, chunk);
    buffer_truncate(&chunker->text, 0);
    chunker->lines = 0;
}

void chunker_add(Chunker *chunker, Slice lines)
{
    while (lines.size > 0) {
        size_t size = (size_t)((const char *)rawmemchr(lines.data, '\n') - lines.data) + 1;
        if (chunker->lines++ == 0)
            buffer_puts(&chunker->text, chunker->header);
        buffer_append(&chunker->text, lines.data, size);
        if (chunker->lines == chunker->line_limit || chunker->text.size >= CHUNK_LIMIT_BYTES)
            chunker_cut(chunker);
        lines = (Slice){lines.data + size, lines.size - size};
    }
}

void chunker_drain(Chunker *chunker, Chunks *out)
{
    if (chunker->lines > 0)
        chunker_cut(chunker);
    for (size_t i = 0; i < chunker->done.count; i++)
        ARRAY_PUSH(out->items, out->count, chunker->done.items[i]);
    free(chunker->done.items);
    chunker->done = (Chunks){0};
    buffer_free(&chunker->text);
}

void chunks_free(Chunks *chunks)
{
    for (size_t i = 0; i < chunks->count; i++)
        buffer_free(&chunks->items[i].stored);
    free(chunks->items);
    *chunks = (Chunks){0};
}
