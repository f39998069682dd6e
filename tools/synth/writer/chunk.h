/* tools/synth/writer/chunk.h: cuts lines into chunks, and compresses them. */
#pragma once

#include "base/digest.h"
#include "tools/synth/synth.h"

#define CHANGES_HEADER "{\"_h\":1,\"chunk_kind\":\"changes\"}\n"

typedef struct {
    const char *file; /* NULL until a link has it */
    size_t lines;
    DigestText sha256;
    Buffer stored; /* compressed; freed once it is put, under SynthOptions.write_only */
} Chunk;

typedef struct {
    Chunk *items;
    size_t count;
} Chunks;

/* Set the first three, and zero the rest. */
typedef struct {
    SynthCodec codec;
    size_t line_limit; /* 0 for none */
    const char *header;
    Buffer text; /* of the open chunk */
    size_t lines;
    Chunks done;
} Chunker;

/* Whole lines, each with its LF. */
void chunker_add(Chunker *chunker, Slice lines);
/* Ends the open chunk, even if it has only its header. */
void chunker_cut(Chunker *chunker);
/* Moves every chunk, the open one too, to the end of out, and leaves the chunker empty. */
void chunker_drain(Chunker *chunker, Chunks *out);
/* Appends the lines after the header. */
void chunk_lines(SynthCodec codec, const Chunk *chunk, Buffer *out);
void chunks_free(Chunks *chunks);
