/* main.c: a user's program, which runs the script that its last argument names. */
#include <stdio.h>
#include <weir/weir.h>

/* weir has a function of this name too, which must neither clash with it nor call it. */
void arena_free(void);
void arena_free(void) {
    puts("the library called the program's arena_free");
}

int main(int argc, char **argv) {
    static char text[1 << 16];
    FILE *file = fopen(argv[argc - 1], "r");
    if (!file) return 2;
    weir_script script = {.text = text, .size = fread(text, 1, sizeof text, file)};
    fclose(file);

    weir_session *session = weir_open(NULL);
    weir_status status = weir_run(session, &script);
    if (status != WEIR_OK) fputs(weir_last_error(session)->report, stderr);
    weir_close(session);
    return status != WEIR_OK;
}
