/* source.h: rows that a program hands over, all at once or while the job runs. */
#pragma once

#include "connector/connector.h"
#include "connector/program/inlet.h"

/* The TableSpec.context of such a table. Its position is a count of rows. */
typedef struct {
    const char *name; /* For messages: "the feed orders". */
    const char *identity;
    const Batch *rows; /* One of these two. */
    Inlet *inlet;
} ProgramRows;

extern const Connector program_connector;
