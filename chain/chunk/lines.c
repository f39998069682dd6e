#include "chain/chunk/lines.h"

#include <stdlib.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/scan.h"
#include "chain/hints.h"

/* Small enough that text is still in the processor's cache when it is scanned. */
#define STEP_BYTES ((size_t)64 * 1024)
/* The 16 asks zlib for gzip's framing. */
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct Lines {
    Codec codec;
    Slice stored;  /* not yet decompressed */
    Slice text;    /* decompressed, and not yet handed out */
    Buffer window; /* holds text, unless the codec is none */
    uint64_t text_bytes;
    size_t stored_bytes; /* at the start */
    bool ended;
    ZSTD_DCtx *zstd;
    z_stream gzip;
    bool gzip_ready;
};

Lines *lines_new(void)
{
    Lines *lines = mem_alloc(1, sizeof *lines);

    lines_start(lines, CODEC_NONE, slice_of(""));
    return lines;
}

void lines_free(Lines *lines)
{
    if (!lines)
        return;
    ZSTD_freeDCtx(lines->zstd);
    if (lines->gzip_ready)
        inflateEnd(&lines->gzip);
    buffer_free(&lines->window);
    free(lines);
}

static Codec sniff(Slice stored)
{
    if (scan_skip(&stored, "\x28\xb5\x2f\xfd"))
        return CODEC_ZSTD;
    if (scan_skip(&stored, "\x1f\x8b"))
        return CODEC_GZIP;
    return CODEC_NONE;
}

void lines_start(Lines *lines, Codec codec, Slice stored)
{
    lines->codec = codec == CODEC_SNIFF ? sniff(stored) : codec;
    lines->stored = stored;
    lines->stored_bytes = stored.size;
    lines->ended = lines->codec == CODEC_NONE;
    lines->text = lines->ended && stored.size ? stored : slice_of("");
    lines->text_bytes = 0;
    if (lines->window.capacity > MIB)
        buffer_free(&lines->window);
    if (lines->zstd)
        ZSTD_DCtx_reset(lines->zstd, ZSTD_reset_session_only);
    if (lines->gzip_ready)
        inflateReset(&lines->gzip);
}

static bool step_zstd(Lines *lines, void *room, size_t *made, Error *err)
{
    ZSTD_inBuffer in = {lines->stored.data, lines->stored.size, 0};
    ZSTD_outBuffer out = {room, STEP_BYTES, 0};

    if (!lines->zstd) {
        lines->zstd = ZSTD_createDCtx();
        if (!lines->zstd)
            return FAIL(err, ERROR_FAILED, "raise the memory limit", "zstd: out of memory");
        ZSTD_DCtx_setParameter(lines->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LIMIT_LOG);
    }
    size_t result = ZSTD_decompressStream(lines->zstd, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return FAIL(err, ERROR_FAILED, "raise the memory limit", "zstd: out of memory");
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK,
                    "its zstd window is over the limit of %d MiB",
                    1 << (ZSTD_WINDOW_LIMIT_LOG - 20));
    if (ZSTD_isError(result))
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK, "not valid zstd: %s",
                    ZSTD_getErrorName(result));
    lines->stored = slice_from(lines->stored, in.pos);
    lines->ended = result == 0 && lines->stored.size == 0;
    *made = out.pos;
    return true;
}

static bool step_gzip(Lines *lines, void *room, size_t *made, Error *err)
{
    z_stream *gzip = &lines->gzip;
    uInt offered = (uInt)MIN(lines->stored.size, MIB);

    if (!lines->gzip_ready && inflateInit2(gzip, GZIP_WINDOW_BITS) != Z_OK)
        return FAIL(err, ERROR_FAILED, "raise the memory limit", "gzip: out of memory");
    lines->gzip_ready = true;
    gzip->next_in = (const Bytef *)lines->stored.data;
    gzip->avail_in = offered;
    gzip->next_out = room;
    gzip->avail_out = STEP_BYTES;
    int result = inflate(gzip, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK, "not valid gzip: %s",
                    gzip->msg ? gzip->msg : zError(result));
    lines->stored = slice_from(lines->stored, offered - gzip->avail_in);
    lines->ended = result == Z_STREAM_END && lines->stored.size == 0;
    *made = STEP_BYTES - gzip->avail_out;
    if (result == Z_STREAM_END)
        inflateReset(gzip); /* another member may follow */
    return true;
}

/* Adds text after the unfinished line. */
static bool refill(Lines *lines, Error *err)
{
    Buffer *window = &lines->window;
    bool had_input = lines->stored.size > 0;
    size_t made = 0;

    if (lines->text.size && lines->text.data != window->data)
        memmove(window->data, lines->text.data, lines->text.size);
    buffer_truncate(window, lines->text.size);
    char *room = buffer_reserve(window, STEP_BYTES);
    lines->text = buffer_slice(window);
    if (!(lines->codec == CODEC_ZSTD ? step_zstd : step_gzip)(lines, room, &made, err))
        return false;
    if (made == 0 && !had_input && !lines->ended)
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK, "its compressed data is cut short");
    buffer_advance(window, made);
    lines->text = buffer_slice(window);
    lines->text_bytes += made;
    if (lines->text_bytes > CHUNK_TEXT_LIMIT_BYTES)
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK,
                    "its decompressed size is over the limit of %d GiB",
                    (int)(CHUNK_TEXT_LIMIT_BYTES >> 30));
    return true;
}

bool lines_next(Lines *lines, Slice *out, Error *err)
{
    for (size_t searched = 0;;) {
        Slice text = lines->text;
        const char *end = memchr(text.data + searched, '\n', text.size - searched);
        size_t size = end ? (size_t)(end - text.data) : text.size;

        if (size >= LINE_LIMIT_BYTES)
            return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK, "the line is over the limit of %zu MiB",
                        LINE_LIMIT_BYTES / MIB);
        if (end || lines->ended) {
            *out = (Slice){text.size ? text.data : NULL, size};
            lines->text = slice_from(text, end ? size + 1 : size);
            return true;
        }
        searched = size;
        if (!refill(lines, err))
            return false;
    }
}

size_t lines_spent_bytes(const Lines *lines)
{
    return lines->stored_bytes - lines->stored.size;
}
