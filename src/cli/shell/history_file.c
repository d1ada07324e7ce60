#include "history_file.h"

#include "cli/text.h"
#include "weir/authoring.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STORED_NEWLINE = '\1', PRIVATE_MODE = S_IRUSR | S_IWUSR };

static void replace_all(char *text, char from, char to) {
    while ((text = strchr(text, from))) *text++ = to;
}

/* NULL, with errno set, unless it is a regular file that nobody else can read. */
static FILE *open_private(const char *path, bool *is_device) {
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, PRIVATE_MODE);
    if (fd < 0) return NULL;
    struct stat status;
    *is_device = fstat(fd, &status) == 0 && !S_ISREG(status.st_mode);
    FILE *file = !*is_device && fchmod(fd, PRIVATE_MODE) == 0 ? fdopen(fd, "a+") : NULL;
    if (!file) close(fd);
    return file;
}

static void shorten(FILE *file, const Text *all) {
    const char *kept = all->data + all->size;
    for (size_t lines = 0; kept > all->data; kept--)
        if (kept[-1] == '\n' && lines++ == HISTORY_LENGTH) break;
    if (ftruncate(fileno(file), 0) == 0)
        fwrite(kept, 1, (size_t)(all->data + all->size - kept), file);
    fflush(file);
}

static void load(FILE *file, void (*recall)(void *, const char *), void *context) {
    Text all = {0};
    char *line = NULL;
    size_t capacity = 0, count = 0;
    rewind(file);
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0; count++) {
        text_add(&all, (weir_text){line, (size_t)size});
        line[strcspn(line, "\n")] = '\0';
        replace_all(line, STORED_NEWLINE, '\n');
        recall(context, line);
    }
    if (count > (size_t)2 * HISTORY_LENGTH) shorten(file, &all);
    free(line);
    text_free(&all);
}

FILE *history_file_open(Console *console, void (*recall)(void *context, const char *statement),
                        void *context) {
    const char *given = getenv("WEIR_HISTORY"), *home = getenv("HOME");
    if (given ? !*given : !home) return NULL;
    Text path = {0};
    text_printf(&path, "%s%s", given ? given : home, given ? "" : "/.weir_history");
    bool is_device = false;
    FILE *file = open_private(text_string(&path), &is_device);
    if (file) load(file, recall, context);
    if (!file && !is_device)
        console_say(console, SAY_WARNING, "cannot keep the history in %s: %s", text_string(&path),
                    strerror(errno));
    text_free(&path);
    return file;
}

void history_file_add(FILE *file, weir_text statement) {
    if (!file) return;
    char *masked = weir_mask_secrets(statement);
    replace_all(masked, '\n', STORED_NEWLINE);
    fprintf(file, "%s\n", masked);
    fflush(file);
    free(masked);
}
