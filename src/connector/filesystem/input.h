/* input.h: the bytes of one file or pipe, decompressed if its name says so. It never blocks. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/stat.h>

typedef struct Input Input;

typedef enum { INPUT_MORE, INPUT_WAITING, INPUT_ENDED } InputState;

/* `path` outlives the input. */
MUST_USE Status input_open(const char *path, Input **out, Error *err);
/* Before any read or seek: the text is to be turned into UTF-8, from a charset that exists. */
void input_convert_from(Input *input, const char *charset);
void input_close(Input *input); /* Accepts NULL. */

/* As it was at opening. Only a regular file can be sought in or fingerprinted. */
const struct stat *input_status(const Input *input);
/* For pread, if it is a regular file whose bytes are given as they are stored. Otherwise -1. */
int input_plain_fd(const Input *input);
/* About how far into the file reading has got, once it has given `given` bytes. */
int64_t input_offset_on_disk(const Input *input, int64_t given);

/* Appends up to `size` bytes, or what they convert to. Only a pipe is ever waiting. */
MUST_USE Status input_read(Input *input, Buffer *out, size_t size, InputState *state, Error *err);
/* Before any read: moves to an offset of the bytes that reading gives. */
MUST_USE Status input_seek(Input *input, int64_t offset, Error *err);
/* A hash of both ends of the first `size` bytes on disk, which appending leaves the same. */
MUST_USE Status input_fingerprint(const Input *input, int64_t size, uint64_t *out, Error *err);
