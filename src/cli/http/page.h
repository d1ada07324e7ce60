/* page.h: the files of the folder page/, which cmake/page.cmake compiles into the command. */
#pragma once

typedef struct {
    const char *name; /* "index.html" */
    const char *start, *end;
} PageFile;

extern const PageFile page_files[]; /* Ends in one without a name. */
