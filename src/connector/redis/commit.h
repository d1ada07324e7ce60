/* commit.h: applies a checkpoint's commands exactly once, however often it is asked to.
 *
 * They run in one script, together with a marker that says how many commands of which checkpoint
 * have run. The marker is a field of the hash weir:commits. A Cluster runs a script only on keys of
 * one slot, so there each slot has its own step and its own marker.
 *
 * A run that begins from a savepoint has markers of its own, so it notes in the hash that the
 * savepoint's writer has been followed.
 */
#pragma once

#include "connector/redis/client.h"

/* What the client must have been opened with. */
extern const char redis_commit_script[];

/* What to do if the marker shows a later checkpoint, or another with this number. */
typedef enum {
    CONFLICT_REFUSE,
    CONFLICT_SKIP, /* Moves the marker back, for the writer to go on from here. */
    CONFLICT_APPLY,
    CONFLICT_LEAVE, /* Changes nothing: the marker is another run's, which still needs it. */
} OnConflict;

typedef struct {
    Str writer; /* Names the marker: the same throughout a run, and in no other run. */
    int64_t number;
    const RedisCommands *commands; /* Among them, a SELECT changes the database for the rest. */
    OnConflict on_conflict;
} RedisCommit;

/* Returns once the replicas have it too. */
MUST_USE Status redis_commit(RedisClient *client, const RedisServer *server,
                             const RedisCommit *commit, Error *err);

/* Whether the writer has committed a later checkpoint than `number`, or has been followed. */
MUST_USE Status redis_writer_has_passed(RedisClient *client, const RedisServer *server, Str writer,
                                        int64_t number, bool *out, Error *err);
MUST_USE Status redis_writer_follow(RedisClient *client, Str writer, Error *err);
