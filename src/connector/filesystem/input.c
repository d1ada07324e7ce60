#include "connector/filesystem/input.h"

#include "base/hash.h"
#include "format/charset.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    PACKED_READ_BYTES = 64 << 10,
    FINGERPRINT_END_BYTES = 4096,
    PIPE_GRACE_MS = 1, /* Lets a busy writer refill its pipe before the job goes to sleep. */
};

/* Moves `packed` past what it used and appends to `out`. Returns NULL, or what is wrong. */
typedef const char *Unpack(Input *input, Buffer *out, size_t size);

struct Input {
    const char *path;
    int fd;
    struct stat status;
    Unpack *unpack; /* NULL for a plain file. */
    Buffer packed_bytes;
    Str packed; /* What is left of them. */
    bool in_mid_stream;
    z_stream zlib;
    ZSTD_DStream *zstd;
    bool converts;
    Recoder recoder;
    Buffer overshoot; /* What a seek has read beyond its offset. */
};

static const char *unpack_zlib(Input *input, Buffer *out, size_t size) {
    enum { GZIP_OR_ZLIB = MAX_WBITS + 32 };
    z_stream *stream = &input->zlib;
    if (!stream->state && inflateInit2(stream, GZIP_OR_ZLIB) != Z_OK) return "out of memory";
    stream->next_in = (Bytef *)input->packed.data;
    stream->avail_in = (uInt)input->packed.size;
    stream->next_out = (Bytef *)buffer_reserve(out, size);
    stream->avail_out = (uInt)size;
    int result = inflate(stream, Z_NO_FLUSH);
    input->packed = (Str){(char *)stream->next_in, stream->avail_in};
    buffer_commit(out, (char *)stream->next_out);
    input->in_mid_stream = result != Z_STREAM_END;
    if (result == Z_STREAM_END) result = inflateReset(stream); /* Another member may follow. */
    if (result == Z_OK || result == Z_BUF_ERROR) return NULL;
    return stream->msg ? stream->msg : zError(result);
}

static const char *unpack_zstd(Input *input, Buffer *out, size_t size) {
    if (!input->zstd) input->zstd = ZSTD_createDStream();
    if (!input->zstd) return "out of memory";
    ZSTD_inBuffer from = {input->packed.data, input->packed.size, 0};
    ZSTD_outBuffer to = {buffer_reserve(out, size), size, 0};
    size_t result = ZSTD_decompressStream(input->zstd, &to, &from);
    input->packed = str_from(input->packed, from.pos);
    out->size += to.pos;
    input->in_mid_stream = result != 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static Status choose_compression(const char *path, Unpack **out, Error *err) {
    static const struct {
        const char *ending;
        Unpack *unpack; /* NULL: refused. */
    } compressions[] = {
        {".gz", unpack_zlib},  {".gzip", unpack_zlib}, {".deflate", unpack_zlib},
        {".zst", unpack_zstd}, {".bz2", NULL},         {".xz", NULL},
        {".lz4", NULL},        {".snappy", NULL},      {".zip", NULL},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(compressions); i++) {
        if (!str_equal_nocase(str_of(ending), str_of(compressions[i].ending))) continue;
        *out = compressions[i].unpack;
        if (*out) return OK;
        error_describe(err, ERR_IO, NO_SPAN, "cannot read %s: weir does not decompress %s files",
                       path, ending);
        error_hint(err, "decompress it first; weir reads .gz, .deflate and .zst");
        return ERR_IO;
    }
    return OK;
}

Status input_open(const char *path, Input **out, Error *err) {
    Input *input = NEW(Input);
    input->path = path;
    /* Standard input is not opened anew: it may be a socket, or a FIFO whose writer has gone. */
    input->fd = strcmp(path, "/dev/stdin") == 0
                    ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                    : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    Status status = input->fd < 0 || fstat(input->fd, &input->status) < 0
                        ? error_system(err, "cannot read %s", path)
                        : choose_compression(path, &input->unpack, err);
    if (status == OK) {
        *out = input;
    } else {
        input_close(input);
    }
    return status;
}

void input_convert_from(Input *input, const char *charset) {
    input->converts = true;
    input->recoder = recoder_open(charset);
}

void input_close(Input *input) {
    if (!input) return;
    if (input->converts) recoder_close(&input->recoder);
    buffer_free(&input->overshoot);
    if (input->fd >= 0) close(input->fd);
    inflateEnd(&input->zlib);
    ZSTD_freeDStream(input->zstd);
    buffer_free(&input->packed_bytes);
    free(input);
}

int64_t input_offset_on_disk(const Input *input, int64_t given) {
    if (!S_ISREG(input->status.st_mode) || input_plain_fd(input) >= 0) return given;
    return lseek(input->fd, 0, SEEK_CUR) - (int64_t)input->packed.size;
}

int input_plain_fd(const Input *input) {
    return S_ISREG(input->status.st_mode) && !input->unpack && !input->converts ? input->fd : -1;
}

const struct stat *input_status(const Input *input) {
    return &input->status;
}

static Status read_plain(Input *input, Buffer *out, size_t size, InputState *state, Error *err) {
    *state = INPUT_WAITING;
    struct pollfd readable = {.fd = input->fd, .events = POLLIN};
    if (!S_ISREG(input->status.st_mode) && poll(&readable, 1, PIPE_GRACE_MS) <= 0) return OK;
    ssize_t count = read(input->fd, buffer_reserve(out, size), size);
    if (count < 0)
        return errno == EAGAIN || errno == EINTR ? OK
                                                 : error_system(err, "cannot read %s", input->path);
    out->size += (size_t)count;
    *state = count ? INPUT_MORE : INPUT_ENDED;
    return OK;
}

static Status read_packed(Input *input, Buffer *out, size_t size, InputState *state, Error *err) {
    *state = INPUT_MORE;
    if (!input->packed.size) {
        input->packed_bytes.size = 0;
        TRY(read_plain(input, &input->packed_bytes, PACKED_READ_BYTES, state, err));
        input->packed = buffer_view(&input->packed_bytes);
    }
    if (!input->packed.size && !input->in_mid_stream) return OK;
    size_t before = out->size;
    const char *problem = input->unpack(input, out, size);
    if (out->size > before) *state = INPUT_MORE;
    if (!problem && *state == INPUT_ENDED && input->in_mid_stream) problem = "it is cut short";
    if (!problem) return OK;
    return error_set(err, ERR_DATA, NO_SPAN, "cannot decompress %s: %s", input->path, problem);
}

Status input_read(Input *input, Buffer *out, size_t size, InputState *state, Error *err) {
    buffer_add(out, buffer_view(&input->overshoot));
    input->overshoot.size = 0;
    Buffer *stored = input->converts ? &input->recoder.pending : out;
    TRY((input->unpack ? read_packed : read_plain)(input, stored, size, state, err));
    if (input->converts) recoder_drain(&input->recoder, *state == INPUT_ENDED, out);
    return OK;
}

Status input_seek(Input *input, int64_t offset, Error *err) {
    if (!input->unpack && !input->converts)
        return lseek(input->fd, offset, SEEK_SET) < 0
                   ? error_system(err, "cannot seek in %s", input->path)
                   : OK;
    Buffer passed = {0};
    Status status = OK;
    for (InputState state = INPUT_MORE; status == OK && offset > 0 && state != INPUT_ENDED;) {
        passed.size = 0;
        status = input_read(input, &passed, PACKED_READ_BYTES, &state, err);
        offset -= (int64_t)passed.size;
    }
    if (offset < 0)
        buffer_add(&input->overshoot,
                   str_from(buffer_view(&passed), passed.size - (size_t)-offset));
    buffer_free(&passed);
    return status;
}

Status input_fingerprint(const Input *input, int64_t size, uint64_t *out, Error *err) {
    char ends[2][FINGERPRINT_END_BYTES] = {{0}};
    int64_t count = MIN(size, FINGERPRINT_END_BYTES);
    if (pread(input->fd, ends[0], count, 0) < 0 ||
        pread(input->fd, ends[1], count, size - count) < 0)
        return error_system(err, "cannot read %s", input->path);
    *out = hash_bytes((Str){(char *)ends, sizeof ends});
    return OK;
}
